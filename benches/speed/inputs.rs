//! What the benchmark feeds to the tools.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// The files of a folder, one after another.
pub fn joined(folder: &Path) -> String {
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files.iter().map(|file| fs::read_to_string(file).unwrap()).collect()
}

/// Writes a chart whose templates print `rendered` again, but for its `crds/` folders, which Helm does not post-render.
pub fn chart(folder: &Path, rendered: &str) {
    let mut templates: BTreeMap<String, String> = BTreeMap::new();
    for part in rendered.split("---\n# Source: ").skip(1) {
        let (source, text) = part.split_once('\n').unwrap();
        if source.contains("/templates/") {
            *templates.entry(source.replace('/', "-")).or_default() += &format!("---\n{text}");
        }
    }
    fs::create_dir_all(folder.join("templates")).unwrap();
    fs::write(folder.join("Chart.yaml"), "apiVersion: v2\nname: bench\nversion: 1.0.0\n").unwrap();
    for (name, text) in templates {
        fs::write(folder.join("templates").join(name), text.replace("{{", "{{ `{{` }}")).unwrap();
    }
}

/// Ten objects that refer to one another, over three of Argo CD's waves.
const APPLICATION: &str = r#"---
apiVersion: v1
kind: ServiceAccount
metadata: {name: APP, namespace: TEAM, annotations: {argocd.argoproj.io/sync-wave: "-1"}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: APP, namespace: TEAM, annotations: {argocd.argoproj.io/sync-wave: "-1"}}
data: {mode: live}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: APP, namespace: TEAM}
spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: APP, namespace: TEAM}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: APP, namespace: TEAM}
spec: {secretName: APP-tls, dnsNames: [APP.example.com], issuerRef: {name: APP}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: APP, namespace: TEAM}
spec:
  selector: {matchLabels: {app: APP}}
  template:
    metadata: {labels: {app: APP}}
    spec:
      serviceAccountName: APP
      containers:
      - {name: main, image: example/app, envFrom: [{configMapRef: {name: APP}}], volumeMounts: [{name: tls, mountPath: /tls}]}
      volumes:
      - {name: tls, secret: {secretName: APP-tls}}
      - {name: data, persistentVolumeClaim: {claimName: APP}}
---
apiVersion: v1
kind: Service
metadata: {name: APP, namespace: TEAM}
spec: {selector: {app: APP}, ports: [{port: 443}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: APP, namespace: TEAM, annotations: {argocd.argoproj.io/sync-wave: "1"}}
spec: {ingressClassName: edge, defaultBackend: {service: {name: APP, port: {number: 443}}}}
---
apiVersion: TEAM.example.com/v1
kind: Widget
metadata: {name: APP, namespace: TEAM, annotations: {argocd.argoproj.io/sync-wave: "1"}}
spec: {size: 1}
---
"#;

const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: APP, namespace: TEAM}\n";

const WEBHOOK: &str = "apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: TEAM}
webhooks:
- name: widgets.TEAM.example.com
  clientConfig: {service: {name: APP, namespace: TEAM}}
  rules: [{apiGroups: [TEAM.example.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [widgets]}]
  sideEffects: None
  admissionReviewVersions: [v1]
";

/// Teams of ten applications. The first of each serves a webhook for its team's Widgets.
pub fn platform(objects: usize) -> String {
    let application = |index: usize| {
        let last = if index.is_multiple_of(10) { WEBHOOK } else { SECRET };
        [APPLICATION, last]
            .concat()
            .replace("APP", &format!("app-{index}"))
            .replace("TEAM", &format!("team-{}", index / 10))
    };
    (0..objects / 10).map(application).collect()
}
