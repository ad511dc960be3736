//! Where a survey gets its objects.

use std::collections::BTreeSet;

use futures::FutureExt;
use serde_json::Value;

use super::Surveyor;
use crate::cluster::Error;
use crate::cluster::api::{Api, Detail};
use crate::cluster::resource::ApiScope;
use crate::manifest::Object;

pub enum SurveySource<'a> {
    /// The whole cluster, or else whichever of the `fallbacks` namespaces may be read.
    Cluster {
        api: &'a Api,
        fallbacks: BTreeSet<&'a str>,
    },
    /// The namespaces of one deploy, and what belongs to no namespace.
    Deploy {
        api: &'a Api,
        namespaces: BTreeSet<&'a str>,
    },
    Dump(&'a [Object]),
}

/// The objects that could be listed, and whether those are all in the cluster.
pub struct ObjectList<T> {
    pub objects: Vec<T>,
    pub is_whole: bool,
}

impl Surveyor<'_> {
    /// What `keep` makes of each object of a kind.
    pub(super) async fn list_kind<T>(
        &mut self,
        group: &str,
        kind: &str,
        keep: impl Fn(Value) -> Option<T>,
    ) -> Result<ObjectList<T>, Error> {
        let mut objects = Vec::new();
        let is_whole = self.visit_kind(group, kind, &mut |object| objects.extend(keep(object))).boxed_local().await?;
        Ok(ObjectList { objects, is_whole })
    }

    /// True if it has met all that the cluster has of the kind.
    async fn visit_kind(&mut self, group: &str, kind: &str, visit: &mut dyn FnMut(Value)) -> Result<bool, Error> {
        let (api, namespaces, is_narrow) = match &self.origin {
            SurveySource::Dump(dump) => {
                let mut of_kind = dump.iter().filter(|object| object.is(group, kind)).peekable();
                // A misspelt object must not be taken for one that the cluster lacks.
                let is_misspelt = |object: &&Object| {
                    let distance = strsim::damerau_levenshtein(&object.kind().to_lowercase(), &kind.to_lowercase());
                    object.group() == group && object.kind() != kind && distance <= 1
                };
                let misspelt = dump.iter().find(is_misspelt);
                self.survey.gaps.extend(misspelt.map(|object| format!("every {kind}, since the dump has a {object}")));
                let is_whole = of_kind.peek().is_some() && misspelt.is_none();
                of_kind.for_each(|object| visit(object.full_value().clone()));
                return Ok(is_whole);
            }
            SurveySource::Cluster { api, fallbacks } => (*api, fallbacks, false),
            SurveySource::Deploy { api, namespaces } => (*api, namespaces, true),
        };
        let Some(resource) = api.patiently(|| api.resolve(group, "v1", kind)).await? else {
            // A kind that the cluster does not serve has, for certain, no objects.
            return Ok(true);
        };
        let is_per_namespace = resource.namespaced || kind == "Namespace";
        if !(is_narrow && is_per_namespace) {
            match visit_scope(api, &resource.within(None), visit).await {
                Ok(()) => return Ok(true),
                Err(refusal @ Error::Forbidden { .. }) => {
                    self.survey.gaps.push(format!("{refusal} across the cluster"))
                }
                Err(error) => return Err(error),
            }
        }
        for namespace in namespaces.iter().filter(|_| is_per_namespace) {
            let scope = resource.within(Some(namespace));
            let visited = if resource.namespaced {
                visit_scope(api, &scope, visit).await
            } else {
                api.get(&scope, namespace, Detail::Whole).await.map(|found| found.into_iter().for_each(&mut *visit))
            };
            match visited {
                Ok(()) | Err(Error::Forbidden { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(false)
    }
}

async fn visit_scope(api: &Api, scope: &ApiScope, visit: &mut dyn FnMut(Value)) -> Result<(), Error> {
    let mut next = Some(String::new());
    while let Some(token) = next {
        let page = api.patiently(|| api.page(scope, Detail::Whole, &token)).await?;
        page.objects.into_iter().for_each(&mut *visit);
        next = page.next;
    }
    Ok(())
}
