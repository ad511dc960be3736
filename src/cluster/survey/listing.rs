//! Where a survey gets its objects.

use std::collections::BTreeSet;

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
                let objects = of_kind.filter_map(|object| keep(object.full_value().clone())).collect();
                return Ok(ObjectList { objects, is_whole });
            }
            SurveySource::Cluster { api, fallbacks } => (*api, fallbacks, false),
            SurveySource::Deploy { api, namespaces } => (*api, namespaces, true),
        };
        let Some(resource) = api.patiently(|| api.resolve(group, "v1", kind)).await? else {
            // A kind that the cluster does not serve has, for certain, no objects.
            return Ok(ObjectList { objects: Vec::new(), is_whole: true });
        };
        let list = async |scope: ApiScope| api.patiently(|| api.list(&scope, Detail::Whole, &keep)).await;
        let is_per_namespace = resource.namespaced || kind == "Namespace";
        if !(is_narrow && is_per_namespace) {
            match list(resource.within(None)).await {
                Ok((objects, _)) => return Ok(ObjectList { objects, is_whole: true }),
                Err(refusal @ Error::Forbidden { .. }) => {
                    self.survey.gaps.push(format!("{refusal} across the cluster"))
                }
                Err(error) => return Err(error),
            }
        }
        let mut objects = Vec::new();
        for namespace in namespaces.iter().filter(|_| is_per_namespace) {
            let scope = resource.within(Some(namespace));
            let found = if resource.namespaced {
                list(scope).await.map(|(found, _)| found)
            } else {
                api.get(&scope, namespace, Detail::Whole).await.map(|found| found.and_then(&keep).into_iter().collect())
            };
            match found {
                Ok(found) => objects.extend(found),
                Err(Error::Forbidden { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(ObjectList { objects, is_whole: false })
    }
}
