//! `waitlint status`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use miette::miette;
use serde_json::json;

use super::Exit;
use super::model_options::ModelOptions;
use super::report_options::printed;
use crate::base::disk::Disk;
use crate::base::text::{printable, write_json};
use crate::manifest::{self, Location, Object, Source};
use crate::model::release::Waiter;
use crate::pipeline::{self, STDIN};
use crate::repo::{self, Filter};
use crate::report::{self, Color, ReportStyle};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Files or folders of objects with their statuses; `-` is stdin [default: -]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// When to use colour
    ///
    /// `auto` colours a terminal, and honours NO_COLOR, CLICOLOR and CLICOLOR_FORCE.
    #[arg(long, value_enum, value_name = "WHEN", default_value_t)]
    color: Color,
    #[command(flatten)]
    model: ModelOptions,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A table, with the reasons under each row that needs them
    #[default]
    Pretty,
    /// The table alone
    Concise,
    /// One JSON document
    Json,
}

pub fn run(args: Args) -> miette::Result<Exit> {
    args.color.install();
    if args.paths.is_empty() && io::stdin().is_terminal() {
        return Err(miette!(help = "try `kubectl get all -o yaml | waitlint status`", "no objects to judge"));
    }
    let model = args.model.load()?;
    let input = Input::read(&args.paths, &model.request().filter);
    let waiters = if model.waiters.is_empty() { Waiter::ALL.to_vec() } else { model.waiters };
    let rows = pipeline::status::rows(input.objects, &model.settings, &waiters);
    let style = ReportStyle::on(&io::stdout());
    let mut out = io::BufWriter::new(io::stdout().lock());
    let written = match args.format {
        Format::Json => write_json(&json!({"version": 1, "objects": rows}), &mut out),
        _ if rows.is_empty() && !input.errors.is_empty() => Ok(()),
        format => {
            out.write_all(report::status::of_objects(&rows, &waiters, format == Format::Pretty, &style).as_bytes())
        }
    };
    printed(written.and_then(|()| out.flush()))?;
    for (label, messages) in [("note", &input.notes), ("error", &input.errors)] {
        for message in messages {
            // The exit status says as much, should stderr be closed.
            let _ = writeln!(io::stderr(), "{label}: {}", printable(message));
        }
    }
    Ok(if input.errors.is_empty() { Exit::Fine } else { Exit::Trouble })
}

/// Whatever could be read. One bad file or document does not hide the rest.
#[derive(Default)]
struct Input {
    objects: Vec<Object>,
    errors: Vec<String>,
    notes: Vec<String>,
}

impl Input {
    fn read(paths: &[PathBuf], filter: &Filter) -> Self {
        let stdin = [PathBuf::from("-")];
        let mut input = Self::default();
        for path in if paths.is_empty() { &stdin } else { paths } {
            if path.is_dir() {
                input.add_folder(path, filter);
            } else if path == Path::new("-") {
                input.add(Source::from_reader(STDIN, io::stdin().lock()));
            } else {
                input.add(Source::from_file(path));
            }
        }
        if input.objects.is_empty() {
            input.errors.append(&mut input.notes);
        }
        input
    }

    fn add_folder(&mut self, folder: &Path, filter: &Filter) {
        let (files, problems) = repo::manifest_files(folder);
        self.errors.extend(problems.iter().map(|it| format!("{}: {}", it.location.source.name(), it.message)));
        let disk = Disk::default();
        let is_read = |file: &Path| filter.admits(file) && !repo::is_in_templates(&disk, file);
        let sources = files.iter().filter(|file| is_read(&repo::absolute(file))).map(|file| Source::from_file(file));
        let mut manifests =
            sources.filter(|read| read.as_ref().map_or(true, |it| it.text().contains("apiVersion"))).peekable();
        if manifests.peek().is_none() {
            self.notes.push(format!("{} holds no manifest", folder.display()));
        }
        manifests.for_each(|read| self.add(read));
    }

    fn add(&mut self, read: Result<Arc<Source>, impl ToString>) {
        let source = &match read {
            Ok(source) => source,
            Err(error) => return self.errors.push(error.to_string()),
        };
        let place = |location: &Location| {
            let (line, column) = source.position(location.span.start);
            format!("{}:{line}:{column}", source.name())
        };
        let manifest = manifest::parse(source);
        self.objects.extend(manifest.objects);
        self.errors.extend(manifest.problems.iter().map(|it| format!("{}: {}", place(&it.location), it.message)));
        self.notes.extend(manifest.foreign.first().map(|first| {
            format!("{}: not an object with `apiVersion` and `kind`, as `kubectl get -o yaml` prints", place(first))
        }));
    }
}
