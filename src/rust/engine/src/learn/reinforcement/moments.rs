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
        let surprise = value - self.mean;
        self.count += 1.0;
        self.mean += surprise / self.count;
        self.scatter += surprise * (value - self.mean);
    }

    pub fn variance(&self) -> f64 {
        self.scatter / self.count
    }
}
