//! ApplicationSets, ResourceSets and the FluxInstance.

use crate::argocd::{URL, ingress};
use crate::repository::{CONFIG_MAP, GATEWAY, Repository, indented, kustomization};

/// An ApplicationSet whose Applications have this name and path. `more` is further lines of its spec.
fn set(generator: &str, name: &str, path: &str, more: &str) -> String {
    let spec = format!(
        "generators: [{generator}]\ntemplate:\n  metadata:\n    name: |-\n      {name}\n  spec:\n    \
         destination: {{name: in-cluster}}\n    source: {{{URL}, path: '{path}'}}\n{more}"
    );
    format!(
        "---\napiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: set, namespace: argocd}}\nspec:\n{}",
        indented(&spec)
    )
}

fn teams(set: &str) -> Repository {
    let repository = Repository::new(&[("argocd/set.yaml", set)]);
    ["a", "b", "c_C"].iter().for_each(|team| repository.write(&format!("teams/{team}/it.yaml"), &ingress("web")));
    repository
}

/// The names of the objects of a kind that the plan shows as followed.
fn made(repository: &Repository, kind: &str) -> Vec<String> {
    let plan = repository.waitlint(&["plan", "."]).stdout;
    let drawn = plan
        .lines()
        .filter(|line| !line.contains("[unchecked]"))
        .filter_map(|line| line.split_once(&format!("─ {kind}/")));
    let mut names: Vec<String> =
        drawn.map(|(_, rest)| rest.split(' ').next().unwrap().rsplit('/').next().unwrap().to_owned()).collect();
    names.sort();
    names
}

fn applications(repository: &Repository) -> Vec<String> {
    made(repository, "Application")
}

const GO: &str = "goTemplate: true";

#[test]
fn a_matrix_fills_its_second_generator_from_its_first() {
    let git = format!(
        "{{git: {{{URL}, directories: [{{path: '{{{{top}}}}/*'}}, {{path: teams/b, exclude: true}}], values: {{id: '{{{{env}}}}.{{{{path[1]}}}}'}}}}}}"
    );
    let generator = format!(
        "{{matrix: {{generators: [{{list: {{elements: [{{top: teams, env: x}}, {{top: teams, env: z}}]}}}}, {git}]}}}}"
    );
    let repository = teams(&set(&generator, "{{values.id}}-{{path.basenameNormalized}}", "{{path}}", ""));
    assert_eq!(applications(&repository), ["x.a-a", "x.c_C-c-c", "z.a-a", "z.c_C-c-c"]);
    repository.check().assert_says("Deployed by ApplicationSet/argocd/set → Application/argocd/x.a-a");
}

#[test]
fn a_double_star_stays_within_one_folder_of_a_directory_generator() {
    let generator = format!("{{git: {{{URL}, directories: [{{path: 'teams/**'}}]}}}}");
    let repository = teams(&set(&generator, "{{path.basename}}", "{{path}}", ""));
    repository.write("teams/a/nested/it.yaml", CONFIG_MAP);
    assert_eq!(applications(&repository), ["a", "b", "c_C"]);
}

#[test]
fn a_merge_overrides_by_key_and_a_selector_filters() {
    let lists = "{list: {elements: [{id: a, tier: low}, {id: b, tier: low}, {id: c_C, tier: none}]}}, {list: {elements: [{id: b, tier: high}, {id: d, tier: high}]}}";
    let selector = "selector: {matchExpressions: [{key: tier, operator: NotIn, values: [none]}]}";
    let generator = format!("{{merge: {{mergeKeys: [id], generators: [{lists}]}}, {selector}}}");
    assert_eq!(applications(&teams(&set(&generator, "{{id}}-{{tier}}", "teams/{{id}}", ""))), ["a-low", "b-high"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn git_files_give_their_content_however_they_are_saved() {
    let generator = format!("{{git: {{{URL}, files: [{{path: 'settings/**/app.*'}}]}}}}");
    let repository =
        teams(&set(&generator, "{{ .app.name }}-{{ .path.basename }}-{{ .app.size }}", "teams/{{ .team }}", GO));
    repository.write(
        "settings/x/app.json",
        "\u{feff}{\r\n\t\"app\": {\"name\": \"one\", \"size\": 1},\r\n\t\"team\": \"a\"\r\n}",
    );
    repository.write(
        "settings/y/z/app.yaml",
        "- {app: {name: two, size: 2}, team: b}\r\n- {app: {name: three, size: 3}, team: b}\r\n",
    );
    assert_eq!(applications(&repository), ["one-x-1", "three-z-3", "two-z-2"]);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_go_template_has_sprigs_functions_and_argo_cds_own() {
    let generator = "{list: {elements: [{id: a, title: 'My normalize_It'}, {id: b, title: 'one two three'}]}}";
    let name = r#"{{ normalize .title }}.{{ .title | slugify 8 }}.{{ dig "absent" "normalize" . | trunc 4 }}"#;
    let patch = "templatePatch: |\n  {{- if eq .id \"b\" }}\n  spec: {source: {path: teams/b}}\n  {{- end }}";
    let repository = teams(&set(generator, name, "teams/a", &format!("{GO}\n{patch}")));
    assert_eq!(applications(&repository), ["my-normalize-it.my.norm", "one-two-three.one-two.norm"]);
    let report = repository.check();
    let deployed = |team: &str| {
        report.findings.iter().find(|it| it["location"]["path"] == format!("teams/{team}/it.yaml")).unwrap().to_string()
    };
    assert!(deployed("b").contains("argocd/one-two-three") && !deployed("a").contains("argocd/one-two-three"));
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn what_cannot_be_expanded_is_unchecked_with_its_cause_and_the_rest_is_judged() {
    let generators = "{pullRequest: {github: {owner: team, repo: fleet}}}, {list: {elements: [{id: a}]}}";
    let repository = teams(&set(generators, "{{id}}", "teams/{{id}}", ""));
    assert_eq!(applications(&repository), ["a"]);
    assert_eq!(repository.check().causes(), ["remote"]);
    let broken = teams(&set("{list: {elements: [{id: a}]}}", "{{ nonesuch .id }}", "teams/a", GO)).check();
    assert_eq!(broken.assert_says("nonesuch").causes(), ["unsupported"]);
    let many = format!("{{list: {{elements: [{}]}}}}", "{id: a},".repeat(101));
    let huge = teams(&set(&format!("{{matrix: {{generators: [{many}, {many}]}}}}"), "{{id}}", "teams/a", ""));
    huge.check().assert_says("more than 10000 sets of parameters");
}

#[test]
fn clusters_come_from_the_configuration_else_from_secrets_else_from_a_stand_in() {
    let generator = "{clusters: {selector: {matchLabels: {web: 'yes'}}}}";
    let repository = teams(&set(generator, "{{name}}", "teams/{{metadata.labels.team}}", ""));
    assert_eq!(applications(&repository), ["stand-in"; 3]);
    assert_eq!(repository.check().causes(), [""; 0]);

    let secret = |name: &str, web: &str| {
        format!(
            "---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: {name}\n  labels: {{argocd.argoproj.io/secret-type: cluster, web: '{web}', team: a}}\n\
             stringData: {{name: {name}, server: 'https://{name}.invalid'}}\n"
        )
    };
    repository.write("registry/all.yaml", &(secret("east", "yes") + &secret("west", "no")));
    assert_eq!(applications(&repository), ["east"]);

    repository
        .write(".waitlint.yaml", "version: 1\ngitops:\n  clusters: [{name: north, labels: {web: 'yes', team: b}}]\n");
    assert_eq!(applications(&repository), ["north"]);
}

fn resource_set(spec: &str) -> String {
    format!(
        "---\napiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {{name: set, namespace: flux-system}}\nspec:\n{}",
        indented(spec)
    )
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_resource_set_fills_its_resources_and_its_template_and_is_never_edited() {
    let listed = kustomization("'<< inputs.name >>'", "apps/<< inputs.name >>", "wait: << inputs.waits >>");
    let templated = kustomization(
        "<< inputs.name | upper | lower >>-<< inputs.provider.name >>",
        "./plain",
        "<<- range $it := inputs.after >>\ndependsOn: [{name: << $it >>}]\n<<- end >>",
    );
    let provider = "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSetInputProvider\nmetadata: {name: more, namespace: flux-system}\n\
                    spec: {type: Static, defaultValues: {name: b, waits: false, after: [gone]}}\n";
    let spec = format!(
        "inputs: [{{name: a, waits: true, after: []}}]\ninputsFrom: [{{name: more}}]\nresources:\n-\n{}resourcesTemplate: |\n{}",
        indented(listed.trim_start_matches("---\n")),
        indented(&templated)
    );
    let repository = Repository::new(&[
        ("clusters/prod/set.yaml", &(provider.to_owned() + &resource_set(&spec))),
        ("apps/a/it.yaml", GATEWAY),
        ("apps/b/it.yaml", &GATEWAY.replace("edge", "unwaited")),
        ("plain/it.yaml", CONFIG_MAP),
    ]);
    assert_eq!(made(&repository, "Kustomization"), ["a", "a-set", "b", "b-more"]);
    let report = repository.check();
    assert_eq!(report.gateways(), ["edge"]);
    assert!(report.outline().contains(&"warning missing-dependency b-more".to_owned()), "{report:#?}");
    assert_eq!(repository.fix(), [""; 0]);
}

#[test]
fn permuted_inputs_are_scoped_by_their_provider() {
    let provider = "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSetInputProvider\nmetadata: {name: the-env, namespace: flux-system}\n\
                    spec: {type: Static, defaultValues: {name: prod}}\n";
    let template = kustomization("<< inputs.set.name >>-<< inputs.the_env.name >>", "./plain", "");
    let spec = format!(
        "inputStrategy: {{name: Permute}}\ninputs: [{{name: a}}, {{name: b}}]\ninputsFrom: [{{name: the-env}}]\nresourcesTemplate: |\n{}",
        indented(&template)
    );
    let repository = Repository::new(&[
        ("cluster/set.yaml", &(provider.to_owned() + &resource_set(&spec))),
        ("plain/it.yaml", CONFIG_MAP),
    ]);
    assert_eq!(made(&repository, "Kustomization"), ["a-prod", "b-prod"]);
}

#[test]
fn a_flux_instance_is_the_bootstrap_of_its_cluster() {
    let instance = "apiVersion: fluxcd.controlplane.io/v1\nkind: FluxInstance\nmetadata: {name: flux, namespace: flux-system}\n\
                    spec: {sync: {kind: GitRepository, url: 'https://git.invalid/fleet', ref: refs/heads/main, path: clusters/prod}}\n";
    let repository = Repository::new(&[
        ("clusters/prod/flux-system/instance.yaml", instance),
        ("clusters/prod/apps.yaml", &kustomization("apps", "./plain", "dependsOn: [{name: gone}]")),
        ("plain/it.yaml", CONFIG_MAP),
    ]);
    assert_eq!(repository.check().outline(), ["error missing-dependency apps"]);
}
