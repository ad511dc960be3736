//! Starts Helm, with a post-renderer only where there is something for one to do.

use std::cell::RefCell;
use std::process::Command;

use miette::Report;

use super::Wrapper;
use super::child::HelmChild;
use super::relay::Relay;
use super::their_renderer::TheirRenderer;
use crate::helm::CommandLine;

/// Our own step of the post-rendering.
pub type RewriteStep<'a> = &'a dyn Fn(Vec<u8>) -> miette::Result<Vec<u8>>;

pub struct Launch<'a> {
    pub child: HelmChild,
    relay: Option<&'a Relay>,
    theirs: Option<&'a TheirRenderer>,
    /// Why Helm was given no manifests.
    failure: RefCell<Option<Report>>,
}

impl Wrapper<'_> {
    pub(super) fn launch(
        &self,
        line: &CommandLine,
        rewrites: bool,
        prepare: impl FnOnce(&mut Command),
    ) -> miette::Result<Launch<'_>> {
        let relay = match self.relay.get() {
            _ if !rewrites && self.theirs.is_none() => None,
            Some(relay) => Some(relay),
            None => {
                let opened = Relay::open(self.helm, self.folder)?;
                Some(self.relay.get_or_init(|| opened))
            }
        };
        let mut command = self.helm.command();
        command.args(relay.map_or_else(|| line.clone(), |relay| relay.attach(line)).to_args());
        command.envs(relay.and_then(|relay| relay.plugins.as_ref()).map(|folder| ("HELM_PLUGINS", folder)));
        prepare(&mut command);
        let child = HelmChild::start(&mut command, &self.options.interrupt)?;
        Ok(Launch { child, relay, theirs: self.theirs.as_ref(), failure: RefCell::default() })
    }
}

impl Launch<'_> {
    /// Answers Helm if it is asking for its post-renderer.
    pub fn serve(&self, rewrite: RewriteStep) {
        let Some(relay) = self.relay else { return };
        relay.poll(&mut |input| {
            let theirs = match self.theirs {
                Some(theirs) => theirs.run(input),
                None => Ok(input),
            };
            theirs.and_then(rewrite).map_err(|error| self.failure.replace(Some(error))).ok()
        });
    }

    pub fn into_result(self) -> miette::Result<()> {
        self.failure.into_inner().map_or(Ok(()), Err)
    }
}
