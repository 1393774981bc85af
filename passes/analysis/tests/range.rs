//! Each operation on ranges is compared with the same on their members.

use itertools::{Itertools, iproduct};
use polyhex_analysis::{Int, Range};
use proptest::prelude::*;

fn members(range: Range) -> impl Iterator<Item = i128> + Clone {
    range.low..=range.high
}

fn hull(values: impl Iterator<Item = i128>) -> Option<Range> {
    values.minmax().into_option().map(|(low, high)| Range::new(low, high))
}

/// A few numbers round zero, or round an end of a machine type.
fn short_range() -> impl Strategy<Value = Range> {
    let centre = prop::sample::select(vec![0, 0, 0, 1 << 7, 1 << 8, 1 << 31, 1 << 32, 1 << 63]);
    (centre, prop::sample::select(vec![1, -1]), -8..4i128, 0..10i128).prop_map(
        |(centre, sign, start, length): (i128, i128, _, _)| {
            Range::new(centre * sign + start, centre * sign + start + length)
        },
    )
}

proptest! {
    #[test]
    fn binary_operations_are_tight(a in short_range(), b in short_range()) {
        let image = |of: fn(i128, i128) -> i128| {
            hull(iproduct!(members(a), members(b)).map(|(x, y)| of(x, y)))
        };
        prop_assert_eq!(Some(a + b), image(|x, y| x + y));
        prop_assert_eq!(Some(a - b), image(|x, y| x - y));
        prop_assert_eq!(Some(a * b), image(|x, y| x * y));
        prop_assert_eq!(Some(a.min(b)), image(i128::min));
        prop_assert_eq!(Some(a.max(b)), image(i128::max));
    }

    #[test]
    fn unary_operations_are_tight(a in short_range(), divisor in 1..9i128) {
        let floor = |x: i128| x / divisor - i128::from(x % divisor < 0);
        prop_assert_eq!(Some(-a), hull(members(a).map(|x| -x)));
        prop_assert_eq!(Some(a.abs()), hull(members(a).map(i128::abs)));
        prop_assert_eq!(Some(a.floor_div(divisor)), hull(members(a).map(floor)));
    }

    #[test]
    fn ranges_are_sets(a in short_range(), b in short_range()) {
        let common = hull(members(a).filter(|&x| members(b).contains(&x)));
        prop_assert_eq!(Some(a.intersection(b)).filter(|it| !it.is_empty()), common);
        prop_assert_eq!(Some(a.union(b)), hull(members(a).chain(members(b))));
        prop_assert_eq!(a.within(b), common == Some(a));
    }

    #[test]
    fn a_type_fits_if_no_member_wraps(a in short_range(), bits in 1..=64u32, signed: bool) {
        let int = Int { bits, signed };
        prop_assert_eq!(a.fits(int), members(a).all(|x| int.wrap(x) == x));
        prop_assert_eq!(a.fits(Int::signed(bits)), a.signed_bits() <= bits);
        prop_assert!(members(a).all(|x| (x - int.wrap(x)) % (1 << bits) == 0));
    }

    #[test]
    fn an_induction_variable_stays_in_its_range(
        lower in short_range(),
        distance in -5..30i128,
        slack in 0..4i128,
        step in 1..7usize,
    ) {
        let upper = Range::new(lower.low + distance, lower.low + distance + slack);
        let bounds = iproduct!(members(lower), members(upper));
        let reached = hull(bounds.flat_map(|(first, end)| (first..end).step_by(step)));
        let found = lower.counted_to(upper, step as i64);
        prop_assert!(reached.is_none_or(|reached| reached.within(found)));
        prop_assert!(lower.low < lower.high || reached.is_none_or(|reached| reached == found));
    }
}

#[test]
fn arithmetic_saturates() {
    let (all, long) = (Range::signed(128), Int::unsigned(64).range());
    assert_eq!([all + all, all - all, all * all], [all; 3]);
    assert_eq!(long * long, Range::new(0, i128::MAX));
    assert_eq!(all.counted_to(all, 7).high, i128::MAX - 1);
}
