//! The cost type of every model in the compiler, and what each kind of operation costs.

use std::cmp::Ordering;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Sub};

/// The guess for a trip count, or the size of an array, that is known only at run time.
pub const ASSUMED_TRIP_COUNT: i64 = 1000;

/// The guess for a loop whose length depends on data, as a sparse row's or an iteration's to convergence does.
pub const DATA_DEPENDENT_TRIP_COUNT: i64 = 12;

/// Estimated time, in cycles of the target's core. A VLIW core runs one packet in a cycle.
///
/// An operation costs the share of a cycle that it takes in a busy loop, not its latency. Costs
/// only rank the ways to run the same code, so no result depends on them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// Prices are whole in this unit, so equal sums of them tie whatever the order of their terms.
    /// It is a float since the trip counts of a deep nest overflow any integer.
    millicycles: f64,
}

impl Cost {
    pub const ZERO: Self = Self::cycles(0.0);
    pub const MAX: Self = Self { millicycles: f64::MAX };

    pub const fn cycles(cycles: f64) -> Self {
        Self { millicycles: (cycles * 1000.0).round() }
    }
}

/// What a target's operations cost. A vector operation is priced for one register.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Costs {
    /// A sum of induction variables, which mostly disappears into an addressing mode.
    pub address: Cost,
    /// An addition, a comparison or a bitwise operation.
    pub scalar_op: Cost,
    pub scalar_access: Cost,
    /// By a divisor that is not a constant.
    pub scalar_division: Cost,
    pub branch: Cost,
    pub loop_entry: Cost,
    pub loop_iteration: Cost,
    /// The time until the result of a float addition or multiply-add can be used.
    pub float_latency: Cost,

    /// An addition, a comparison or a bitwise operation.
    pub vector_op: Cost,
    pub permute: Cost,
    /// Each lane of a quotient or remainder of up to 32 bits, if vectors can be divided.
    pub lane_division: Option<Cost>,
    /// Moving one lane to a scalar register.
    pub extract: Cost,
    /// Combining the lanes of a register into a scalar.
    pub reduction: Cost,
    /// Another reduction at the same place, which may share the steps of the first.
    pub further_reduction: Cost,

    /// A load or store of all lanes.
    pub whole_access: AccessCost,
    /// A load or store of one run of lanes, under a mask.
    pub partial_access: AccessCost,
    /// A load under any other mask.
    pub masked_load: Cost,
    /// Each lane of a gather instruction.
    pub gathered_lane: Cost,
    /// Each lane of a scatter instruction.
    pub scattered_lane: Cost,
    /// Each lane of a gather or scatter that is done with scalar accesses.
    pub emulated_lane: Cost,
    /// The same with a test of the mask.
    pub emulated_masked_lane: Cost,
    /// What an access costs more if it starts a new cache line in each iteration.
    pub new_cache_line: Cost,

    /// The least work that pays for waking other threads.
    pub fork: Cost,
    /// The same for each time round a serial loop.
    pub repeated_fork: Cost,
}

/// The cost of a vector access, by whether its address is known to be a multiple of its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AccessCost {
    pub aligned: Cost,
    pub unaligned: Cost,
}

impl Eq for Cost {}

impl Ord for Cost {
    fn cmp(&self, other: &Self) -> Ordering {
        self.millicycles.partial_cmp(&other.millicycles).unwrap_or(Ordering::Equal)
    }
}

impl PartialOrd for Cost {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { millicycles: self.millicycles + other.millicycles }
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Cost {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { millicycles: self.millicycles - other.millicycles }
    }
}

impl Mul<f64> for Cost {
    type Output = Self;

    fn mul(self, times: f64) -> Self {
        Self { millicycles: self.millicycles * times }
    }
}

impl Div for Cost {
    type Output = f64;

    fn div(self, other: Self) -> f64 {
        self.millicycles / other.millicycles
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::ZERO, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_of_prices_are_exact() {
        let [a, b, c] = [0.1, 0.2, 0.3].map(Cost::cycles);
        assert_eq!(a + b, c);
        assert_eq!(a + b + c, c + b + a);
    }
}
