//! The forms that a string or a number must have: names, labels, ports, quantities and the like.

use std::net::IpAddr;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use ipnet::IpNet;
use serde::Deserialize;
use serde_json::Value;

use super::schedule::is_schedule;

const MAX_LABEL: usize = 63;
const MAX_SUBDOMAIN: usize = 253;
const MAX_PORT_NAME: usize = 15;
const QUANTITY_SUFFIXES: [&str; 16] =
    ["", "n", "u", "m", "k", "M", "G", "T", "P", "E", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const VARIABLE_FIELDS: &str = "metadata.name metadata.namespace metadata.uid spec.nodeName spec.host \
    spec.serviceAccountName status.hostIP status.hostIPs status.podIP status.podIPs";
const VOLUME_FIELDS: &str = "metadata.name metadata.namespace metadata.uid metadata.labels metadata.annotations";
const QUOTA_RESOURCES: &str = "pods services services.nodeports services.loadbalancers replicationcontrollers \
    resourcequotas secrets configmaps persistentvolumeclaims storage requests.storage";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ValueFormat {
    AbsolutePath,
    AnnotationKey,
    Byte,
    Cidr,
    CleanPath,
    ClusterIp,
    ContainerResource,
    CountOrPercent,
    CountOrShare,
    DataKey,
    Date,
    DateTime,
    DnsLabel,
    DnsSubdomain,
    Duration,
    ExternalName,
    HeaderName,
    Host,
    Ip,
    Ipv4,
    Ipv6,
    LabelKey,
    LabelValue,
    NamePrefix,
    PathSegment,
    Port,
    PortName,
    Quantity,
    QuotaResource,
    RelativePath,
    ResourceField,
    Schedule,
    Size,
    TargetPort,
    TimeZone,
    VariableField,
    VariableName,
    VolumeField,
    WebhookName,
    WildcardSubdomain,
    #[serde(other)]
    Other,
}

impl ValueFormat {
    /// Whether the API server checks it in a custom resource. It ignores a format that it does not know.
    pub fn holds_in_crd(self) -> bool {
        matches!(self, Self::Byte | Self::Cidr | Self::DateTime | Self::Ipv4 | Self::Ipv6)
    }

    pub fn is_quantity(self) -> bool {
        matches!(self, Self::Quantity | Self::Size)
    }

    /// A value of another type than the format is about passes.
    pub fn allows(self, value: &Value) -> bool {
        match (self, value) {
            (_, Value::String(text)) => self.allows_text(text),
            (Self::Size, Value::Number(number)) => number.as_f64().is_some_and(|size| size > 0.0),
            (_, Value::Number(number)) => number.as_i64().is_none_or(|number| match self {
                Self::Port => (1..=65535).contains(&number),
                Self::TargetPort => (0..=65535).contains(&number),
                Self::CountOrPercent | Self::CountOrShare => number >= 0,
                _ => true,
            }),
            _ => true,
        }
    }

    pub fn allows_text(self, text: &str) -> bool {
        let is_among = |words: &str| words.split(' ').any(|word| word == text);
        let is_one_entry = || {
            let entries = ["metadata.labels['", "metadata.annotations['"];
            text.ends_with("']") && entries.iter().any(|start| text.starts_with(start))
        };
        let percent = || text.strip_suffix('%').filter(|digits| is_digits(digits));
        match self {
            Self::AbsolutePath => text.starts_with('/'),
            Self::AnnotationKey => is_label_key(text) || is_label_key(&text.to_lowercase()),
            Self::Byte => is_base64(text),
            Self::Cidr => Self::network(text).is_some(),
            Self::CleanPath => {
                !["//", "/./", "/../", "%2f", "%2F"].iter().any(|part| text.contains(part))
                    && !["/..", "/."].iter().any(|end| text.ends_with(end))
            }
            Self::ClusterIp => text == "None" || address(text).is_some(),
            Self::ContainerResource => is_computing_resource(text) || text.contains('/') && is_label_key(text),
            Self::CountOrPercent => percent().is_some(),
            Self::CountOrShare => percent().is_some_and(|digits| digits.parse().is_ok_and(|it: u32| it <= 100)),
            Self::DataKey => {
                is_made_of(text, MAX_SUBDOMAIN, |byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
                    && text != "."
                    && !text.starts_with("..")
            }
            Self::DateTime => text.split_once(['T', 't']).is_some_and(|(date, _)| date.split('-').all(is_digits)),
            Self::DnsLabel => text.len() <= MAX_LABEL && is_dns_word(text),
            Self::DnsSubdomain => is_subdomain(text),
            Self::ExternalName => is_subdomain(text.strip_suffix('.').unwrap_or(text)),
            Self::HeaderName => is_made_of(text, usize::MAX, |byte| byte.is_ascii_alphanumeric() || byte == b'-'),
            Self::Host => Self::WildcardSubdomain.allows_text(text) && address(text).is_none(),
            Self::Ip => address(text).is_some(),
            Self::Ipv4 => address(text).is_some() && text.contains('.'),
            Self::Ipv6 => address(text).is_some() && text.contains(':'),
            Self::LabelKey => is_label_key(text),
            Self::LabelValue => text.is_empty() || is_label_word(text),
            Self::NamePrefix => is_subdomain(text) || text.ends_with('-') && is_subdomain(&format!("{text}a")),
            Self::PathSegment => !matches!(text, "." | "..") && !text.contains(['/', '%']),
            Self::Port | Self::PortName | Self::TargetPort => {
                text.len() <= MAX_PORT_NAME
                    && is_dns_word(text)
                    && !text.contains("--")
                    && text.bytes().any(|byte| byte.is_ascii_lowercase())
            }
            Self::Quantity => is_quantity(text),
            Self::Size => is_quantity(text) && !text.starts_with('-') && text.contains(|it| matches!(it, '1'..='9')),
            Self::QuotaResource => {
                Self::ContainerResource.allows_text(text)
                    || Self::ResourceField.allows_text(text)
                    || is_among(QUOTA_RESOURCES)
            }
            Self::RelativePath => !text.starts_with('/') && text.split('/').all(|step| step != ".."),
            Self::ResourceField => {
                ["limits.", "requests."].iter().any(|start| text.strip_prefix(start).is_some_and(is_computing_resource))
            }
            Self::Schedule => is_schedule(text),
            Self::TimeZone => jiff::tz::TimeZone::get(text).is_ok_and(|zone| zone.iana_name() == Some(text)),
            Self::VariableField => is_among(VARIABLE_FIELDS) || is_one_entry(),
            Self::VariableName => is_made_of(text, usize::MAX, |byte| matches!(byte, b' '..=b'~') && byte != b'='),
            Self::VolumeField => is_among(VOLUME_FIELDS) || is_one_entry(),
            Self::WebhookName => is_subdomain(text) && text.split('.').count() >= 3,
            Self::WildcardSubdomain => is_subdomain(text.strip_prefix("*.").unwrap_or(text)),
            Self::Date | Self::Duration | Self::Other => true,
        }
    }

    /// Follows "must be".
    pub fn description(self) -> &'static str {
        match self {
            Self::AbsolutePath => "a path that begins with `/`",
            Self::AnnotationKey | Self::LabelKey => {
                "at most 63 letters, digits, `-`, `_` and `.` that begin and end with a letter or digit, after an \
                 optional prefix such as `example.com/`"
            }
            Self::Byte => "base64",
            Self::Cidr => "an address with a prefix length, such as `10.0.0.0/8`",
            Self::CleanPath => "a path without `//`, `/./`, `/../` or `%2f`",
            Self::ClusterIp => "an IP address or `None`",
            Self::ContainerResource => {
                "`cpu`, `memory`, `ephemeral-storage`, `hugepages-SIZE` or a name with a domain, such as `example.com/gpu`"
            }
            Self::CountOrPercent => "a count without quotes, or a percentage such as `25%`",
            Self::CountOrShare => "a count without quotes, or a percentage of at most `100%`",
            Self::DataKey => "at most 253 letters, digits, `-`, `_` and `.`",
            Self::DateTime => "a time such as `2030-01-31T12:00:00Z`",
            Self::DnsLabel => "at most 63 lower-case letters, digits and `-`, with no `-` at either end",
            Self::DnsSubdomain | Self::ExternalName | Self::NamePrefix => {
                "at most 253 lower-case letters, digits, `-` and `.`, with a letter or digit at either end"
            }
            Self::HeaderName => "letters, digits and `-`",
            Self::Host | Self::WildcardSubdomain => {
                "a lower-case host name such as `shop.example.com` or `*.example.com`, with no scheme, port or path"
            }
            Self::Ip => "an IP address",
            Self::Ipv4 => "an IPv4 address",
            Self::Ipv6 => "an IPv6 address",
            Self::LabelValue => "at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at either end",
            Self::PathSegment => "a name without `/` or `%`",
            Self::Port | Self::TargetPort => {
                "a number from 1 to 65535 without quotes, or a port's name of at most 15 lower-case letters, digits and `-`"
            }
            Self::PortName => "at most 15 lower-case letters, digits and `-`, of which one is a letter",
            Self::Quantity => "a quantity such as `500m`, `2G` or `2Gi`",
            Self::QuotaResource => "a resource such as `pods`, `requests.cpu` or `count/jobs.batch`",
            Self::RelativePath => "a relative path without `..`",
            Self::ResourceField => "a resource such as `limits.cpu` or `requests.memory`",
            Self::Schedule => {
                "five cron fields such as `0 6 * * 1-5`, with weekdays from 0 to 6, and any time zone in `timeZone`"
            }
            Self::Size => "a quantity above zero, such as `2G` or `2Gi`",
            Self::TimeZone => "a time zone such as `Europe/Paris`",
            Self::VariableField => {
                "a field that a variable can take, such as `metadata.name`, `spec.nodeName` or `status.podIP`"
            }
            Self::VariableName => "printable ASCII without `=`",
            Self::VolumeField => "a field that a volume can take, such as `metadata.name` or `metadata.labels`",
            Self::WebhookName => "a lower-case domain of at least three parts, such as `check.example.com`",
            Self::Date | Self::Duration | Self::Other => "of its format",
        }
    }

    /// Reads a CIDR.
    pub fn network(text: &str) -> Option<IpNet> {
        let (start, length) = text.trim().split_once('/')?;
        IpNet::new(address(start)?, length.parse().ok()?).ok()
    }
}

fn is_made_of(text: &str, max_length: usize, is_allowed: impl Fn(u8) -> bool) -> bool {
    (1..=max_length).contains(&text.len()) && text.bytes().all(is_allowed)
}

fn is_digits(text: &str) -> bool {
    is_made_of(text, usize::MAX, |byte| byte.is_ascii_digit())
}

fn is_dns_word(text: &str) -> bool {
    is_made_of(text, usize::MAX, |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        && !text.starts_with('-')
        && !text.ends_with('-')
}

fn is_subdomain(text: &str) -> bool {
    text.len() <= MAX_SUBDOMAIN && text.split('.').all(is_dns_word)
}

fn is_label_word(text: &str) -> bool {
    is_made_of(text, MAX_LABEL, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.'))
        && text.starts_with(char::is_alphanumeric)
        && text.ends_with(char::is_alphanumeric)
}

fn is_label_key(text: &str) -> bool {
    match text.split_once('/') {
        Some((prefix, name)) => is_subdomain(prefix) && is_label_word(name),
        None => is_label_word(text),
    }
}

fn is_computing_resource(text: &str) -> bool {
    matches!(text, "cpu" | "memory" | "ephemeral-storage") || text.starts_with("hugepages-")
}

/// The server takes a quantity with no digits, such as `Mi`, for zero.
fn is_quantity(text: &str) -> bool {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let text = text.trim();
    let rest = text.strip_prefix(['+', '-']).unwrap_or(text).trim_start_matches(is_digit);
    let suffix = rest.strip_prefix('.').unwrap_or(rest).trim_start_matches(is_digit);
    let is_exponent = suffix.strip_prefix(['e', 'E']).is_some_and(|power| power.parse::<i64>().is_ok());
    !text.is_empty() && (QUANTITY_SUFFIXES.contains(&suffix) || is_exponent)
}

/// Go's decoder skips line breaks, and ignores the spare bits at the end.
fn is_base64(text: &str) -> bool {
    const GO: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    GO.decode(text).is_ok() || GO.decode(text.replace(['\r', '\n'], "")).is_ok()
}

/// Kubernetes long allowed leading zeros in an IPv4 address.
fn address(text: &str) -> Option<IpAddr> {
    text.parse().ok().or_else(|| {
        let parts: Option<Vec<u8>> = text.split('.').map(|part| part.parse().ok()).collect();
        <[u8; 4]>::try_from(parts?).ok().map(IpAddr::from)
    })
}
