//! waitlint as Helm plugins.
//!
//! A plugin has one type, and no two in a folder share a name, so Helm 4 gets two. Each is a `plugin.yaml` and a link to
//! this program: Helm splits a plugin's command at spaces before it expands variables, so only a path by way of
//! `$HELM_PLUGIN_DIR` may hold them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use miette::{bail, miette};

use super::{HelmProgram, HelmVersion};
use crate::base::disk;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const ABOUT: &str = "Install, upgrade or roll back under waitlint's policies, and learn why a deploy is stuck";
const COMMAND: &str = "$HELM_PLUGIN_DIR/waitlint";
const MANIFEST: &str = "plugin.yaml";
const RENDERER_FOLDER: &str = "waitlint";
const COMMAND_FOLDER: &str = "waitlint-cli";

pub struct Installed {
    pub folder: PathBuf,
    /// Each Helm 3 in sight that reads the same folder, and so can load no plugin from it any more.
    pub broken: Vec<PathBuf>,
}

pub fn install(helm: &HelmProgram) -> miette::Result<Installed> {
    let folders = helm.plugin_folders()?;
    let Some(folder) = folders.first() else { bail!("Helm has no plugin folder: HELM_PLUGINS is empty") };
    let renderer = folder.join(RENDERER_FOLDER);
    let broken = match helm.version {
        HelmVersion::V3 if renderer.join(MANIFEST).exists() => bail!(
            help = "Give Helm 3 a folder of its own in HELM_PLUGINS, and run this again.",
            "{} holds waitlint's Helm 4 plugin, so Helm 3 can load nothing from it",
            folder.display()
        ),
        HelmVersion::V3 => {
            write(&folder.join(COMMAND_FOLDER), &helm3_command())?;
            Vec::new()
        }
        HelmVersion::V4 => {
            write(&folder.join(COMMAND_FOLDER), &helm4_command())?;
            write_renderer(&renderer, "waitlint")?;
            helm3_reading(folder)
        }
    };
    Ok(Installed { folder: folder.clone(), broken })
}

/// A Helm 4 post-renderer that runs this program with the arguments of `--post-renderer-args`.
pub(super) fn write_renderer(folder: &Path, name: &str) -> miette::Result<()> {
    let manifest = format!(
        "apiVersion: v1\ntype: postrenderer/v1\nname: {name}\nversion: {VERSION}\nruntime: subprocess\n\
         runtimeConfig:\n  platformCommand:\n    - command: {COMMAND}\n"
    );
    write(folder, &manifest)
}

/// Helm 4 names the subcommand after the first word of `usage`.
fn helm4_command() -> String {
    format!(
        "apiVersion: v1\ntype: cli/v1\nname: {COMMAND_FOLDER}\nversion: {VERSION}\nruntime: subprocess\n\
         config:\n  usage: waitlint install|upgrade|rollback ...\n  shortHelp: {ABOUT}\n\
         runtimeConfig:\n  platformCommand:\n    - command: {COMMAND} helm\n"
    )
}

fn helm3_command() -> String {
    format!("name: waitlint\nversion: {VERSION}\nusage: {ABOUT}\ndescription: {ABOUT}\ncommand: {COMMAND} helm\n")
}

fn write(folder: &Path, manifest: &str) -> miette::Result<()> {
    if fs::read_to_string(folder.join(MANIFEST)).is_ok_and(|existing| !existing.contains(COMMAND)) {
        bail!(help = "Remove or rename it first.", "{} holds a plugin that waitlint did not write", folder.display());
    }
    // Both are renamed into place, since a Helm that runs meanwhile must not see half a plugin.
    let replace = || -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let program = own_path()?;
        // A released plugin holds the program itself, which a link to itself would replace.
        let place = folder.canonicalize()?.join("waitlint");
        if program.canonicalize()? != place {
            let link = tempfile::Builder::new().make_in(folder, |path| std::os::unix::fs::symlink(&program, path))?;
            link.persist(place)?;
        }
        disk::replace(&folder.join(MANIFEST), manifest.as_bytes())
    };
    replace().map_err(|error| miette!("cannot write the plugin in {}: {error}", folder.display()))
}

/// This program by its name on `PATH` where it has one, since a package manager keeps that name through upgrades.
fn own_path() -> io::Result<PathBuf> {
    let real = std::env::current_exe()?.canonicalize()?;
    let named =
        on_path("waitlint").find(|path| path.is_absolute() && path.canonicalize().is_ok_and(|target| target == real));
    Ok(named.unwrap_or(real))
}

fn on_path(name: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    folders.into_iter().map(move |folder| folder.join(name)).filter(|path| path.is_file())
}

fn helm3_reading(folder: &Path) -> Vec<PathBuf> {
    let mut found: Vec<PathBuf> = Vec::new();
    for path in ["helm", "helm3", "helm-3"].into_iter().flat_map(on_path) {
        let Ok(helm) = HelmProgram::at(path.clone().into()) else { continue };
        let shares = helm.version == HelmVersion::V3
            && helm.plugin_folders().is_ok_and(|folders| folders.iter().any(|own| own == folder));
        if shares && !found.contains(&path) {
            found.push(path);
        }
    }
    found
}
