//! Finds the credentials in addresses. A URL parser would not do: it refuses or misreads the very addresses that end up
//! in errors, such as one with no scheme or with a slash in its password.

use std::ops::Range;

const QUERY_KEYS: [&str; 7] = ["token", "password", "secret", "key", "sig", "signature", "credential"];

/// An address without its user, its password and its query.
pub fn without_credentials(address: &str) -> String {
    let mut bare = address.to_owned();
    if let Some(user) = user_info(address) {
        bare.replace_range(user.start..=user.end, "");
    }
    bare.split('?').next().unwrap_or_default().to_owned()
}

/// The credentials of each address in `text`.
pub(super) fn credentials(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if !text.contains(['@', '?']) {
        return found;
    }
    let mut offset = 0;
    for word in text.split(ends_word) {
        // The `git` of `ssh://git@host` is no credential, while a lone user over HTTP is a token.
        let user =
            user_info(word).filter(|user| word[user.clone()].contains(':') || word[..user.start].contains("http"));
        let spans = user.into_iter().chain(query_values(word));
        found.extend(spans.map(|span| offset + span.start..offset + span.end));
        offset += word.len() + 1;
    }
    found
}

/// The password of each address in `text`.
pub(super) fn passwords(text: &str) -> impl Iterator<Item = &str> {
    text.split(ends_word).filter_map(|word| Some(word[user_info(word)?].split_once(':')?.1))
}

fn ends_word(character: char) -> bool {
    character.is_ascii_whitespace() || matches!(character, '"' | '\'' | '`')
}

/// What stands between the scheme and the `@` before the host.
fn user_info(address: &str) -> Option<Range<usize>> {
    let last_at = address.rfind('@')?;
    let scheme_end = address[..last_at].find("://").map(|position| position + 3);
    let start = scheme_end.unwrap_or(0);
    let authority = address[start..].split('/').next().unwrap_or_default();
    let (user, after_colon) = authority.split_once(':').unwrap_or((authority, ""));
    // `git@host:path` and `host:8443/path@v1` have a colon too, but no password.
    let is_scp = scheme_end.is_none() && user.contains('@') && !after_colon.contains('@');
    let has_password = authority.contains(':') && !is_scp;
    let has_port = after_colon.parse::<u16>().is_ok();
    let mut signs = address.rmatch_indices('@').map(|(position, _)| position).filter(|position| *position > start);
    let end = signs.find(|position| {
        let host = address[position + 1..].split(['/', '?']).next().unwrap_or_default();
        let is_in_authority = *position < start + authority.len();
        if host.is_empty() || host.starts_with("sha256:") || host.starts_with("sha1:") || host.starts_with("sha512:") {
            false
        } else if is_in_authority {
            scheme_end.is_some() || has_password
        } else {
            has_password && (is_domain(host) || (scheme_end.is_some() && !has_port && !authority.contains('@')))
        }
    })?;
    Some(start..end)
}

fn is_domain(host: &str) -> bool {
    let name = host.split(':').next().unwrap_or_default().trim_end_matches(['.', ',', ')']);
    let is_top_level = |label: &str| label.len() > 1 && label.bytes().all(|byte| byte.is_ascii_alphabetic());
    name.parse::<std::net::Ipv4Addr>().is_ok() || name.rsplit_once('.').is_some_and(|(_, last)| is_top_level(last))
}

fn query_values(address: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let Some((path, query)) = address.split_once('?').filter(|(path, _)| path.contains('/')) else { return found };
    let mut offset = path.len() + 1;
    for parameter in query.split('&') {
        if let Some((name, value)) = parameter.split_once('=')
            && !value.is_empty()
            && QUERY_KEYS.iter().any(|key| name.to_ascii_lowercase().ends_with(key))
        {
            found.push(offset + name.len() + 1..offset + parameter.len());
        }
        offset += parameter.len() + 1;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::secrets::{mask_spans, merged};

    #[test]
    fn credentials_are_found_in_addresses_that_no_parser_takes() {
        for (address, masked, bare) in [
            ("https://u:pw@a.test/x?ref=1", "https://***@a.test/x?ref=1", "https://a.test/x"),
            ("u:pw@a.test/x//y", "***@a.test/x//y", "a.test/x//y"),
            ("u:p/w@a.test/x", "***@a.test/x", "a.test/x"),
            ("https://u:p/w@host/x", "https://***@host/x", "https://host/x"),
            ("https://u:12/w@a.test/x", "https://***@a.test/x", "https://a.test/x"),
            ("https://me@b.test:p?w@x@a.test/x@v1.2", "https://***@a.test/x@v1.2", "https://a.test/x@v1.2"),
            ("git::https://token@a.test/x", "git::https://***@a.test/x", "git::https://a.test/x"),
            ("redis://:pw@cache:6379", "redis://***@cache:6379", "redis://cache:6379"),
            ("https://a.test/x?ref=1&private_token=t", "https://a.test/x?ref=1&private_token=***", "https://a.test/x"),
        ] {
            assert_eq!(mask_spans(address, &merged(credentials(address))), masked);
            assert_eq!(without_credentials(address), bare);
        }
    }

    #[test]
    fn an_at_sign_alone_is_no_credential() {
        for text in [
            "git@a.test:team/x.git",
            "ssh://git@a.test:22/x",
            "oci://a.test:5000/x:1.0@sha256:ab",
            "image: web:1.0@sha256:ab",
            "https://a.test:8443/x@v1.2.3",
            "https://a.test/@scope/x",
            "me@a.test",
        ] {
            assert!(credentials(text).is_empty(), "{text}");
        }
    }
}
