//! Runs a kubeconfig's credential plugin as kubectl does: once, and again only when what it gave has lapsed.
//!
//! The client library would run it three times for each connection, and tell it that a user is there to answer.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::{Error, one_line};
use crate::base::memo::locked;

/// What each plugin last gave, shared by every connection of this process.
static GIVEN: Mutex<BTreeMap<String, Credential>> = Mutex::new(BTreeMap::new());

#[derive(Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Credential {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<Time>,
}

impl Credential {
    /// The plugin's last credential, or a new one if that has expired or is the one that the server `refused`.
    pub fn from_plugin(plugin: &ExecConfig, refused: Option<&Self>) -> Result<Self, Error> {
        let key = json!([plugin.command, plugin.args, plugin.env, plugin.cluster]).to_string();
        let mut given = locked(&GIVEN);
        if let Some(last) = given.get(&key).filter(|last| !last.has_expired() && Some(*last) != refused) {
            return Ok(last.clone());
        }
        let credential = run(plugin).map_err(|why| Error::Credentials(one_line(&why)))?;
        given.insert(key, credential.clone());
        Ok(credential)
    }

    pub fn has_expired(&self) -> bool {
        let end = |time: &Time| SystemTime::UNIX_EPOCH + Duration::from_secs(time.0.as_second().max(0).unsigned_abs());
        self.expiration_timestamp.as_ref().is_some_and(|time| end(time) <= SystemTime::now())
    }

    /// Puts it in the place of the user's plugin.
    pub fn give_to(&self, user: &mut AuthInfo) {
        user.exec = None;
        user.token = self.token.clone().map(Into::into);
        if let (Some(certificate), Some(key)) = (&self.client_certificate_data, &self.client_key_data) {
            user.client_certificate_data = Some(BASE64.encode(certificate));
            user.client_key_data = Some(BASE64.encode(key).into());
        }
    }
}

/// The error never quotes the plugin's stdout, which may hold a token.
fn run(plugin: &ExecConfig) -> Result<Credential, String> {
    let program = plugin.command.as_deref().ok_or("its plugin names no command")?;
    let interactive = match (&plugin.interactive_mode, io::stdin().is_terminal()) {
        (Some(ExecInteractiveMode::Never), _) => false,
        (Some(ExecInteractiveMode::Always), false) => return Err(format!("`{program}` needs a terminal on stdin")),
        (_, at_terminal) => at_terminal,
    };
    let mut request =
        json!({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": {"interactive": interactive}});
    if plugin.provide_cluster_info {
        request["spec"]["cluster"] = json!(plugin.cluster);
    }
    let variables = plugin.env.iter().flatten().filter_map(|each| Some((each.get("name")?, each.get("value")?)));
    let mut command = Command::new(program);
    command.args(plugin.args.iter().flatten()).envs(variables).env("KUBERNETES_EXEC_INFO", request.to_string());
    // A plugin that may not ask anything can still print a link to log in at.
    let stderr = if io::stderr().is_terminal() { Stdio::inherit() } else { Stdio::piped() };
    command.stdin(if interactive { Stdio::inherit() } else { Stdio::null() }).stderr(stderr);
    let hint = plugin.install_hint.as_deref().unwrap_or_default();
    let output = command.output().map_err(|cause| format!("cannot run `{program}`: {cause}. {hint}"))?;
    if !output.status.success() {
        return Err(format!("`{program}` ended with {}. {}", output.status, String::from_utf8_lossy(&output.stderr)));
    }
    let answer: Option<Value> = serde_saphyr::from_str(&String::from_utf8_lossy(&output.stdout)).ok();
    let credential = answer.and_then(|answer| Credential::deserialize(&answer["status"]).ok());
    credential
        .filter(|credential| credential.token.is_some() || credential.client_key_data.is_some())
        .ok_or_else(|| format!("`{program}` did not print an ExecCredential"))
}
