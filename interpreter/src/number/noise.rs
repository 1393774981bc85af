//! Rounding errors made on purpose, as in stochastic arithmetic.

use super::Format;
use crate::Machine;

/// Which way inexact results move.
#[derive(Clone, Copy, Debug)]
pub enum Noise {
    AwayFromZero,
    TowardsZero,
    /// Either way, from this seed.
    Random(u64),
}

impl Machine {
    pub(crate) fn perturbed(&self, bits: u64, format: Format) -> u64 {
        let grows = match self.noise.get() {
            None => return bits,
            Some(Noise::Random(seed)) => {
                let mut random = fastrand::Rng::with_seed(seed);
                let grows = random.bool();
                self.noise.set(Some(Noise::Random(random.get_seed())));
                grows
            }
            Some(noise) => matches!(noise, Noise::AwayFromZero),
        };
        match format.to_f64(bits) {
            value if value == 0.0 || !value.is_finite() => bits,
            _ if grows => bits + 1,
            _ => bits - 1,
        }
    }
}
