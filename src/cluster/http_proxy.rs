//! Reads `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` as Go programs do. The client library reads them otherwise.

use std::net::IpAddr;

use http::Uri;
use ipnet::IpNet;

/// The proxy that the environment names for this server, if any.
pub(super) fn from_environment(server: &Uri) -> Option<String> {
    let variable = |name: &str| {
        [name.to_owned(), name.to_lowercase()]
            .iter()
            .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
    };
    let is_plain = server.scheme_str() == Some("http");
    let proxy = variable(if is_plain { "HTTP_PROXY" } else { "HTTPS_PROXY" })?;
    let port = server.port_u16().unwrap_or(if is_plain { 80 } else { 443 });
    if is_exempt(server.host()?, port, &variable("NO_PROXY").unwrap_or_default()) {
        return None;
    }
    Some(if proxy.contains("://") { proxy } else { format!("http://{proxy}") })
}

fn is_exempt(host: &str, port: u16, no_proxy: &str) -> bool {
    let host = host.trim_matches(['[', ']']).to_lowercase();
    let address = host.parse::<IpAddr>().ok();
    let matches = |entry: &str| {
        if let Ok(network) = entry.parse::<IpNet>() {
            return address.is_some_and(|address| network.contains(&address));
        }
        let with_port = entry.rsplit_once(':').filter(|_| entry.parse::<IpAddr>().is_err());
        let (name, own_port) = with_port.map_or((entry, None), |(name, port)| (name, Some(port)));
        let name = name.trim_matches(['[', ']']);
        let is_named = match (name.parse::<IpAddr>(), name.strip_prefix("*.").or(name.strip_prefix('.'))) {
            (Ok(listed), _) => address == Some(listed),
            _ if address.is_some() || name.is_empty() => false,
            (_, Some(domain)) => host.ends_with(&format!(".{domain}")),
            (_, None) => host == name || host.ends_with(&format!(".{name}")),
        };
        entry == "*" || is_named && own_port.is_none_or(|own| own == port.to_string())
    };
    host == "localhost"
        || address.is_some_and(|address| address.is_loopback())
        || no_proxy.to_lowercase().split(',').map(str::trim).any(matches)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_is_read_as_go_reads_it() {
        for (host, list, exempt) in [
            ("api.example.com", "", false),
            ("api.example.com", " , other.test,", false),
            ("api.example.com", "other.test, *", true),
            ("api.example.com", "Example.com,", true),
            ("example.com", ".example.com", false),
            ("api.example.com", "*.example.com", true),
            ("badexample.com", "example.com", false),
            ("example.com", "example.com:443", true),
            ("example.com", "example.com:6443", false),
            ("192.0.2.7", "192.0.2.0/24", true),
            ("192.0.2.7", "192.0.2.7:443", true),
            ("192.0.2.7", "2.7,198.51.100.0/24,not a host/99", false),
            ("[2001:db8::1]", "2001:db8::1", true),
            ("[2001:db8::1]", "[2001:db8::1]:443", true),
            ("localhost", "", true),
            ("[::1]", "", true),
        ] {
            assert_eq!(is_exempt(host, 443, list), exempt, "{host} with {list:?}");
        }
    }
}
