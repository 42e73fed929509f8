//! A running mean and variance, by Welford's method.

#[derive(Debug, Clone, Copy, Default)]
pub struct Moments {
    pub count: f64,
    pub mean: f64,
    /// The sum of squares about the mean.
    pub scatter: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        self.add_weighted(value, 1.0);
    }

    pub fn add_weighted(&mut self, value: f64, weight: f64) {
        let deviation = value - self.mean;
        self.count += weight;
        self.mean += deviation * (weight / self.count);
        self.scatter += weight * deviation * (value - self.mean);
    }

    pub fn variance(&self) -> f64 {
        if self.count > 0.0 { self.scatter / self.count } else { 0.0 }
    }

    /// The squared standard error of the mean.
    pub fn mean_variance(&self) -> f64 {
        self.variance() / (self.count - 1.0).max(1.0)
    }
}

impl FromIterator<f64> for Moments {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut moments = Self::default();
        values.into_iter().for_each(|value| moments.add(value));
        moments
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_weight_counts_as_repeats() {
        let plain: Moments = [1.0, 4.0, 4.0, 4.0, 7.0].into_iter().collect();
        let mut weighted = Moments::default();
        [(1.0, 1.0), (4.0, 3.0), (7.0, 1.0)]
            .into_iter()
            .for_each(|(x, n)| weighted.add_weighted(x, n));
        for moments in [plain, weighted] {
            assert!((moments.mean - 4.0).abs() < 1e-12 && (moments.variance() - 3.6).abs() < 1e-12);
            assert!((moments.mean_variance() - 0.9).abs() < 1e-12);
        }
    }
}
