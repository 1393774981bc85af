//! One way to read and write the elements of a memref, a tensor or a scalar.

use crate::{
    Machine,
    fault::{Step, require},
    memory::Element,
    shape::{self, row_major_strides},
    value::{Lane, Value},
};
use std::rc::Rc;

pub struct Shaped {
    pub value: Value,
    pub strides: Vec<i64>,
    pub offset: i64,
    element: Element,
}

impl Shaped {
    pub fn new(value: Value, element: Element) -> Self {
        let (strides, offset) = match &value {
            Value::MemRef(memref) => (memref.strides.clone(), memref.offset),
            other => (row_major_strides(other.shape()), 0),
        };
        Self { value, strides, offset, element }
    }

    pub fn sizes(&self) -> &[i64] {
        self.value.shape()
    }

    /// The position of a point, which must be in bounds.
    pub fn position(&self, point: &[i64]) -> Step<i64> {
        shape::check_point(point, self.sizes()).map(|()| self.unchecked_position(point))
    }

    pub fn unchecked_position(&self, point: &[i64]) -> i64 {
        self.offset.wrapping_add(shape::dot(point, &self.strides))
    }

    #[inline(always)]
    pub fn read(&self, m: &Machine, position: i64) -> Step<Lane> {
        let lanes = match &self.value {
            Value::MemRef(memref) => return memref.read(m, position, self.element),
            other => other.lanes(),
        };
        require!((position as usize) < lanes.len(), "element {position} is outside the tensor");
        Ok(lanes[position as usize])
    }

    /// The first write to a shared tensor copies it.
    #[inline(always)]
    pub fn write(&mut self, m: &Machine, position: i64, lane: Lane) -> Step {
        let lanes = match &mut self.value {
            Value::MemRef(memref) => return memref.write(m, position, self.element, lane),
            Value::Scalar(scalar) => std::slice::from_mut(scalar),
            Value::Array(array) => {
                if Rc::strong_count(array) > 1 {
                    m.spend(array.lanes.len() / 4)?;
                }
                &mut Rc::make_mut(array).lanes
            }
        };
        require!((position as usize) < lanes.len(), "element {position} is outside the tensor");
        lanes[position as usize] = lane;
        Ok(())
    }
}

impl Machine {
    /// The array whose lanes are a function of their points.
    pub(crate) fn tabulate(
        &self,
        shape: &[i64],
        mut lane: impl FnMut(&[i64]) -> Step<Lane>,
    ) -> Step<crate::Array> {
        shape::check_sizes(shape)?;
        let mut lanes = self.reserve(shape::count(shape))?;
        shape::for_each_point(shape, |point| lane(point).map(|lane| lanes.push(lane)))?;
        Ok(crate::Array { shape: shape.to_vec(), lanes })
    }
}
