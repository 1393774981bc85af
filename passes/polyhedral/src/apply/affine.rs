//! The commands that take a value for each statement, such as `S0=[t, 2t + i]`.
//!
//! A value is a sum of multiples of the statement's iterators and of the scop's parameters.

use super::editor::{Edit, Editor, Notes, Refusal};
use super::hyperplane::Hyperplane;
use super::script::{Sized, Values};
use crate::tree::{Member, Tree};
use itertools::Itertools;
use polyhex_isl::{Aff, Dim, Set, Val};

impl Editor {
    /// The statements in the order given, and one hyperplane for each of `count` loops.
    fn hyperplanes(&self, values: &Values, count: usize) -> Edit<(Vec<usize>, Vec<Hyperplane>)> {
        let (mut statements, mut levels) = (Vec::new(), vec![Hyperplane::default(); count]);
        for (name, list) in values {
            let statement = self.statement(name)?;
            if list.len() != count {
                return Err(Refusal(format!("'{name}' needs one value for each loop")));
            }
            for (level, text) in levels.iter_mut().zip(list) {
                level.0.insert(statement, read_value(text, self.domain_of(statement))?);
            }
            statements.push(statement);
        }
        Ok((statements, levels))
    }

    /// Gives the loop new values.
    pub fn remap(&mut self, name: &str, values: &Values) -> Edit {
        let (path, (statements, levels)) = (self.find(name)?, self.hyperplanes(values, 1)?);
        self.require_all(&path, &statements)?;
        self.member_mut(&path).schedule = levels[0].schedule(self.domain.ctx())?;
        Ok(())
    }

    /// Replaces the first loop, and all inside it, by a perfect nest of the named loops. Statements
    /// that meet in an iteration run in the order given.
    pub fn embed(&mut self, loops: &[&str], values: &Values) -> Edit {
        let paths: Vec<_> = loops.iter().map(|name| self.find(name)).try_collect()?;
        if !paths.iter().all_unique() || !paths.iter().all(|path| path.starts_with(&paths[0])) {
            return Err(Refusal(format!(
                "the others must be distinct loops inside '{}'",
                loops[0]
            )));
        }
        let (statements, levels) = self.hyperplanes(values, loops.len())?;
        self.require_all(&paths[0], &statements)?;
        let mut members = Vec::new();
        for (path, level) in paths.iter().zip(levels) {
            *self.notes_at(path) = Notes::default();
            members.push(Member::new(&self.member(path).name, level.schedule(self.domain.ctx())?));
        }
        let body = statements.iter().map(|&own| Ok((self.filter(&[own])?, Tree::leaf())));
        *self.tree.at_mut(&paths[0]) = Tree::sequence(body.collect::<Edit<_>>()?);
        self.enclose(&paths[0], members);
        Ok(())
    }

    /// Puts loops over tiles of the values round the first loop. Inside a tile, the order stays.
    pub fn tile_along(&mut self, loops: &[Sized], values: &Values) -> Edit {
        let (path, (statements, levels)) =
            (self.find(&loops[0].0)?, self.hyperplanes(values, loops.len())?);
        self.require_all(&path, &statements)?;
        let mut tiles = Vec::new();
        for ((name, size), level) in loops.iter().zip(levels) {
            let name = &self.member(&self.find(name)?).name;
            let skewed = Member::new(name, level.schedule(self.domain.ctx())?);
            tiles.push(self.tile_loop(&skewed, *size, Notes::default())?);
        }
        self.notes_at(&path).joined = false;
        self.enclose(&path, tiles);
        Ok(())
    }
}

/// The iterators and parameters of a statement, by name.
fn variables(domain: &Set) -> Edit<Vec<(String, Dim, usize)>> {
    let mut all = Vec::new();
    for (in_set, in_value) in [(Dim::Set, Dim::In), (Dim::Param, Dim::Param)] {
        for position in 0..domain.dim(in_set)? {
            let name = domain.get_dim_name(in_set, position)?;
            all.push((name.unwrap_or(format!("i{position}")), in_value, position));
        }
    }
    Ok(all)
}

/// Reads a sum such as `2t + i - 1`.
pub fn read_value(text: &str, domain: &Set) -> Edit<Aff> {
    let (variables, zero) = (variables(domain)?, domain.get_space()?.zero_aff_on_domain()?);
    let invalid = || {
        let known = variables.iter().map(|(name, ..)| name).join(", ");
        Refusal(format!("'{}' is not a sum of numbers and multiples of {known}", text.trim()))
    };
    let terms = text.trim().replace('-', "+-");
    let mut sum = zero.clone();
    for term in terms.strip_prefix('+').unwrap_or(&terms).split('+').map(str::trim) {
        let (sign, term) = term.strip_prefix('-').map_or((1, term), |rest| (-1, rest.trim()));
        let (digits, name) =
            term.split_at(term.find(|c: char| !c.is_ascii_digit()).unwrap_or(term.len()));
        let factor = match digits {
            "" if !name.is_empty() => 1,
            _ => digits.parse::<u32>().map_err(|_| invalid())?,
        };
        let factor = Val::int_from_si(domain.ctx(), sign * i64::from(factor))?;
        let variable =
            variables.iter().find(|(own, ..)| own == name.trim_start_matches([' ', '*']));
        sum = match variable {
            Some(&(_, kind, position)) => {
                sum.add(&zero.set_coefficient_val(kind, position, &factor)?)?
            }
            None if name.is_empty() => sum.add_constant_val(&factor)?,
            None => return Err(invalid()),
        };
    }
    Ok(sum)
}

/// The text that [`read_value`] reads as `value`.
pub fn write_value(value: &Aff, domain: &Set) -> Edit<String> {
    if value.dim(Dim::Div)? > 0 {
        return Err(Refusal("a script cannot divide a loop's value".into()));
    }
    let (value, mut terms) = (value.align_params(&domain.get_space()?)?, Vec::new());
    for (name, kind, position) in variables(domain)? {
        match value.get_coefficient_val(kind, position)?.to_string().as_str() {
            "0" => {}
            "1" => terms.push(name),
            "-1" => terms.push(format!("-{name}")),
            factor => terms.push(format!("{factor}{name}")),
        }
    }
    let constant = value.get_constant_val()?;
    if terms.is_empty() || !constant.is_zero()? {
        terms.push(constant.to_string());
    }
    Ok(terms.join(" + ").replace("+ -", "- "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use polyhex_isl::Ctx;

    #[test]
    fn values_are_written_as_they_are_read() {
        let domain = Set::read_from_str(&Ctx::new(), "[n0] -> { S[t, i1] }").unwrap();
        let rewritten = |text| write_value(&read_value(text, &domain)?, &domain);
        for text in ["0", "-3", "t", "-t + 2i1", "2t - i1 + n0 - 1"] {
            assert_eq!(rewritten(text).unwrap(), text);
        }
        assert_eq!(rewritten(" 1+2 * t - 3 t").unwrap(), "-t + 1");
        for text in ["", "t +", "j", "t / 2", "t i1", "--t", "99999999999t"] {
            assert!(rewritten(text).is_err(), "{text}");
        }
    }
}
