//! How long an object is waited for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Policy {
    /// Wait until the object is ready.
    #[default]
    Ready,
    /// Wait until the object's controller has observed this generation.
    Observed,
    Skip,
}

impl Policy {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::Observed => "observed",
            Self::Skip => "skip",
        }
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl FromStr for Policy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        [Self::Ready, Self::Observed, Self::Skip]
            .into_iter()
            .find(|policy| policy.as_str() == text.trim())
            .ok_or_else(|| format!("`{text}` is not a policy: use ready, observed or skip"))
    }
}
