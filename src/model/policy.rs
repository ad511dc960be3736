//! The user's wait policies, from flags, the configuration and annotations.

use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use globset::{Glob, GlobMatcher};
use smol_str::SmolStr;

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
    name: Option<NamePattern>,
}

/// A glob is slow to compile and to look up, so a plain name is kept as it is, and a glob compiled on first use.
#[derive(Clone, Debug)]
enum NamePattern {
    Exact(String),
    Glob(Glob, Arc<OnceLock<GlobMatcher>>),
}

impl NamePattern {
    fn new(text: &str) -> Result<Self, globset::Error> {
        if text.contains(['*', '?', '[', '{', '}', '\\']) {
            Ok(Self::Glob(Glob::new(text)?, Arc::default()))
        } else {
            Ok(Self::Exact(text.to_owned()))
        }
    }
}

/// What a pattern is filed under, so that an object meets only the patterns that may match it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PatternKey {
    Name(SmolStr),
    Prefix(SmolStr),
    Suffix(SmolStr),
    /// In lower case, or `*`.
    Kind(SmolStr),
}

/// No more of a name's start or end goes into a key.
const MAX_AFFIX_BYTES: usize = 253;

impl PatternKey {
    /// The keys of all patterns that may match the object.
    pub fn all_for(object: &Object) -> impl Iterator<Item = Self> {
        let name = object.name();
        let affixes = (1..=name.len().min(MAX_AFFIX_BYTES)).flat_map(move |length| {
            let prefix = name.get(..length).map(|prefix| Self::Prefix(prefix.into()));
            prefix.into_iter().chain(name.get(name.len() - length..).map(|suffix| Self::Suffix(suffix.into())))
        });
        let kind = object.kind().to_ascii_lowercase().into();
        [Self::Name(name.into()), Self::Kind(kind), Self::Kind("*".into())].into_iter().chain(affixes)
    }
}

impl std::fmt::Display for ObjectPattern {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.kind)?;
        self.group.iter().try_for_each(|group| write!(formatter, ".{group}"))?;
        match &self.name {
            None => Ok(()),
            Some(NamePattern::Exact(name)) => write!(formatter, "/{name}"),
            Some(NamePattern::Glob(glob, _)) => write!(formatter, "/{}", glob.glob()),
        }
    }
}

impl ObjectPattern {
    pub fn key(&self) -> PatternKey {
        let glob = match &self.name {
            Some(NamePattern::Exact(name)) => return PatternKey::Name(name.into()),
            Some(NamePattern::Glob(glob, _)) => glob.glob(),
            None => "",
        };
        // A slash is no literal where it belongs to `**/`.
        let literals = || glob.split(['*', '?', '[', ']', '{', '}', '\\', '/']);
        let [prefix, suffix] = [literals().next(), literals().next_back()]
            .map(|literal| literal.filter(|literal| literal.len() <= MAX_AFFIX_BYTES).unwrap_or_default());
        if suffix.len() > prefix.len() {
            PatternKey::Suffix(suffix.into())
        } else if !prefix.is_empty() {
            PatternKey::Prefix(prefix.into())
        } else {
            PatternKey::Kind(self.kind.to_ascii_lowercase().into())
        }
    }

    pub fn matches(&self, object: &Object) -> bool {
        (self.kind == "*" || self.kind.eq_ignore_ascii_case(object.kind()))
            && self.group.as_deref().is_none_or(|group| group == object.group())
            && match &self.name {
                None => true,
                Some(NamePattern::Exact(name)) => name == object.name(),
                Some(NamePattern::Glob(glob, matcher)) => {
                    matcher.get_or_init(|| glob.compile_matcher()).is_match(object.name())
                }
            }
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
        let name = name.map(NamePattern::new).transpose().map_err(|error| error.to_string())?;
        Ok(Self { kind: kind.to_owned(), group: group.map(str::to_owned), name })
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

/// The rules of the configuration and the flags, each with its authority and its position.
#[derive(Clone, Debug, Default)]
pub struct Policies {
    by_key: HashMap<PatternKey, Vec<RankedRule>>,
    /// The rules of `--policy` alone, in their order.
    pub flags: Vec<PolicyRule>,
}

type RankedRule = (Authority, usize, PolicyRule);

impl Policies {
    pub fn new(configured: &[PolicyRule], flags: &[PolicyRule]) -> Self {
        let mut policies = Self { flags: flags.to_vec(), ..Self::default() };
        for (by, rules) in [(Authority::Configuration, configured), (Authority::Flag, flags)] {
            for (position, rule) in rules.iter().enumerate() {
                policies.by_key.entry(rule.pattern.key()).or_default().push((by, position, rule.clone()));
            }
        }
        policies
    }

    /// The policy that the user has stated for this object, if any. Of rules of equal rank, one that names the
    /// object beats one for its kind, and then the last wins.
    pub fn stated(&self, object: &Object) -> Option<Decision> {
        let keys = (!self.by_key.is_empty()).then(|| PatternKey::all_for(object));
        let candidates = keys.into_iter().flatten().filter_map(|key| self.by_key.get(&key)).flatten();
        let matching = candidates.filter(|(_, _, rule)| rule.pattern.matches(object));
        if let Some((by, _, rule)) =
            matching.max_by_key(|(by, position, rule)| (by, rule.pattern.name.is_some(), position))
        {
            return Some(Decision { policy: rule.policy, by: *by, whole_kind: rule.pattern.name.is_none() });
        }
        let policy = object.annotation(WAIT_ANNOTATION)?.parse().ok()?;
        Some(Decision { policy, by: Authority::Annotation, whole_kind: false })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_filed_under_a_key_of_each_object_that_it_matches() {
        let object = Object::from_value(serde_json::json!({"kind": "Service", "metadata": {"name": "web-é-edge"}}));
        let names = [
            "web-é-edge",
            "web-*",
            "*-edge",
            "w*e",
            "*é*",
            "{web,db}-é-edge",
            "[!]x]eb-é-edge",
            "**/web-é-edge",
            "w\\eb*",
        ];
        let named = names.iter().map(|name| format!("Service/{name}"));
        for text in named.chain(["service", "*", "*/*"].map(String::from)) {
            let pattern: ObjectPattern = text.parse().unwrap();
            assert!(pattern.matches(&object), "{text}");
            assert!(PatternKey::all_for(&object).any(|key| key == pattern.key()), "{text}");
        }
    }
}
