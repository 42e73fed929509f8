//! What can go wrong, in words that R shows as they are.

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("The work was interrupted.")]
    Interrupted,
    #[error("The data is too large: it has {found} {what}, and the limit is {limit}.")]
    TooLarge { what: &'static str, found: usize, limit: usize },
    #[error("There is not enough memory for this. Try fewer rows or columns at a time.")]
    OutOfMemory,
    #[error("The model is damaged: {0}.")]
    Damaged(String),
    #[error("The model has format {0}, which needs a newer version of RLCS.")]
    NewerFormat(u64),
    #[error("{0}")]
    Input(String),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Fails as a damaged model unless `sound`.
#[inline]
pub fn ensure(sound: bool, fault: &str) -> Result<()> {
    if sound { Ok(()) } else { Err(Error::Damaged(fault.into())) }
}
