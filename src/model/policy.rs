//! The user's wait policies, from flags, the configuration and annotations.

use std::str::FromStr;

use globset::{Glob, GlobMatcher};

pub use crate::catalog::Policy;
use crate::manifest::Object;

/// States an object's policy. `waitlint wait` and `waitlint helm` honour it; Helm does not.
pub const WAIT_ANNOTATION: &str = "waitlint/wait";

/// Where a policy came from, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Authority {
    Catalogue,
    Annotation,
    Configuration,
    Flag,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision {
    pub policy: Policy,
    pub by: Authority,
    /// The policy was set for the whole kind, not just this object.
    pub whole_kind: bool,
}

/// `KIND[/NAME]`. The kind may be followed by `.GROUP` and is matched without regard to case; the name is a glob.
#[derive(Clone, Debug)]
pub struct ObjectPattern {
    kind: String,
    group: Option<String>,
    name: Option<GlobMatcher>,
}

impl std::fmt::Display for ObjectPattern {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.kind)?;
        self.group.iter().try_for_each(|group| write!(formatter, ".{group}"))?;
        self.name.iter().try_for_each(|name| write!(formatter, "/{}", name.glob()))
    }
}

impl ObjectPattern {
    pub fn matches(&self, object: &Object) -> bool {
        (self.kind == "*" || self.kind.eq_ignore_ascii_case(object.kind()))
            && self.group.as_deref().is_none_or(|group| group == object.group())
            && self.name.as_ref().is_none_or(|name| name.is_match(object.name()))
    }
}

impl FromStr for ObjectPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, name) = text.split_once('/').map_or((text, None), |(kind, name)| (kind, Some(name)));
        let (kind, group) = kind.split_once('.').map_or((kind, None), |(kind, group)| (kind, Some(group)));
        if kind.is_empty() || name == Some("") {
            return Err(format!("`{text}` names no object: write KIND or KIND/NAME, such as Service/edge"));
        }
        let name = name.map(Glob::new).transpose().map_err(|error| error.to_string())?;
        Ok(Self {
            kind: kind.to_owned(),
            group: group.map(str::to_owned),
            name: name.map(|glob| glob.compile_matcher()),
        })
    }
}

/// `KIND[/NAME]=POLICY`.
#[derive(Clone, Debug)]
pub struct PolicyRule {
    pub pattern: ObjectPattern,
    pub policy: Policy,
}

impl FromStr for PolicyRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (pattern, policy) = text.rsplit_once('=').ok_or("write KIND[/NAME]=POLICY, such as Service/edge=skip")?;
        Ok(Self { pattern: pattern.parse()?, policy: policy.parse()? })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Policies {
    pub flags: Vec<PolicyRule>,
    pub configured: Vec<PolicyRule>,
}

impl Policies {
    /// The policy that the user has stated for this object, if any. Of rules of equal rank, one that names the
    /// object beats one for its kind, and then the last wins.
    pub fn stated(&self, object: &Object) -> Option<Decision> {
        let best = |rules: &[PolicyRule], by: Authority| {
            rules
                .iter()
                .filter(|rule| rule.pattern.matches(object))
                .max_by_key(|rule| rule.pattern.name.is_some())
                .map(|rule| Decision { policy: rule.policy, by, whole_kind: rule.pattern.name.is_none() })
        };
        best(&self.flags, Authority::Flag).or_else(|| best(&self.configured, Authority::Configuration)).or_else(|| {
            let policy = object.annotation(WAIT_ANNOTATION)?.parse().ok()?;
            Some(Decision { policy, by: Authority::Annotation, whole_kind: false })
        })
    }
}
