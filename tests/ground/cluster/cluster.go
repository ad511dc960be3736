// Package cluster runs a real Kubernetes control plane on loopback.
package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/keyutil"
)

// The controllers that decide whether a deploy ends. Those that watch over nodes would take the made-up ones for dead.
var controllers = []string{
	"deployment", "replicaset", "statefulset", "daemonset", "job", "ttl-after-finished", "garbagecollector",
	"namespace", "persistentvolume-binder", "pvc-protection", "resourcequota", "disruption",
}

const kubeconfig = `{apiVersion: v1, kind: Config, current-context: ground,
 clusters: [{name: ground, cluster: {server: "https://127.0.0.1:%d", insecure-skip-tls-verify: true}}],
 users: [{name: admin, user: {token: %q}}],
 contexts: [{name: ground, context: {cluster: ground, user: admin}}]}`

// The back-off is short so that a pod which can be placed is placed before the cluster counts as quiet.
const schedulerConfig = `{"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
 "podMaxBackoffSeconds": 2, "leaderElection": {"leaderElect": false},
 "clientConnection": {"kubeconfig": %q, "qps": 500, "burst": 500}}`

// Cluster is etcd, kube-apiserver, kube-controller-manager and kube-scheduler, with clients for them.
type Cluster struct {
	Tools   string // the project's .tools folder
	Dir     string // state and logs
	Config  *rest.Config
	Client  kubernetes.Interface
	Dynamic dynamic.Interface

	// Alive ends, with the cause, once a server has ended.
	Alive context.Context

	end     context.CancelCauseFunc
	servers sync.WaitGroup
	mapper  *restmapper.DeferredDiscoveryRESTMapper
}

// Start returns once the API server is ready. The servers run until ctx ends.
func (c *Cluster) Start(ctx context.Context) error {
	c.Alive, c.end = context.WithCancelCause(ctx)
	ctx = c.Alive
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	for name, text := range map[string]string{
		"accounts.key":   string(key),
		"tokens.csv":     token + ",admin,1,system:masters\n",
		"kubeconfig":     "---\n" + fmt.Sprintf(kubeconfig, ports[2], token),
		"scheduler.json": fmt.Sprintf(schedulerConfig, c.kubeconfig()),
	} {
		if err := os.WriteFile(filepath.Join(c.Dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	if err := c.connect(); err != nil {
		return err
	}

	etcd, peer := fmt.Sprint("http://127.0.0.1:", ports[0]), fmt.Sprint("http://127.0.0.1:", ports[1])
	if err := c.Serve("main/bin/etcd", "--data-dir=etcd", "--unsafe-no-fsync", "--listen-client-urls="+etcd,
		"--advertise-client-urls="+etcd, "--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer,
		"--initial-cluster=default="+peer); err != nil {
		return err
	}
	if err := c.Serve("main/bin/kube-apiserver", "--etcd-servers="+etcd, "--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1", fmt.Sprint("--secure-port=", ports[2]), "--endpoint-reconciler-type=none",
		"--cert-dir=certs", "--token-auth-file=tokens.csv", "--authorization-mode=AlwaysAllow",
		"--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key",
		"--service-account-issuer=https://localhost", "--service-cluster-ip-range=10.96.0.0/16",
		"--service-node-port-range=20000-32767", "--enable-priority-and-fairness=false",
		"--disable-admission-plugins=TaintNodesByCondition"); err != nil {
		return err
	}
	if err := Until(ctx, func() bool {
		return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() == nil
	}); err != nil {
		return fmt.Errorf("the API server is not ready, see %s: %w", c.Dir, cmp.Or(context.Cause(ctx), err))
	}
	if err := c.Serve("main/bin/kube-controller-manager", "--kubeconfig=kubeconfig", "--secure-port=0",
		"--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=500", "--pvclaimbinder-sync-period=4s",
		"--controllers="+strings.Join(controllers, ",")); err != nil {
		return err
	}
	return c.Serve("main/bin/kube-scheduler", "--config=scheduler.json", "--secure-port=0")
}

func (c *Cluster) kubeconfig() string { return filepath.Join(c.Dir, "kubeconfig") }

func (c *Cluster) connect() (err error) {
	if c.Config, err = clientcmd.BuildConfigFromFlags("", c.kubeconfig()); err != nil {
		return err
	}
	c.Config.QPS, c.Config.WarningHandler = -1, rest.NoWarnings{}
	if c.Client, err = kubernetes.NewForConfig(c.Config); err != nil {
		return err
	}
	c.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(c.Client.Discovery()))
	c.Dynamic, err = dynamic.NewForConfig(c.Config)
	return err
}

// Command prepares a program that knows this cluster alone, and that ends with the tests however they end.
func (c *Cluster) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = c.Dir
	// Dozens of programs share a few cores, so more threads would only spin.
	command.Env = []string{"KUBECONFIG=" + c.kubeconfig(), "HOME=" + c.Dir, "TMPDIR=" + c.Dir, "GOGC=300", "GOMAXPROCS=1"}
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return command
}

// Serve runs one of the tools as a server, with its log in Dir.
func (c *Cluster) Serve(tool string, args ...string) error {
	log, err := os.Create(filepath.Join(c.Dir, filepath.Base(tool)+".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	command := c.Command(c.Alive, filepath.Join(c.Tools, tool), args...)
	command.Stdout, command.Stderr = log, log
	if err := command.Start(); err != nil {
		return fmt.Errorf("%w: scripts/install-tools installs it", err)
	}
	c.servers.Go(func() { c.end(fmt.Errorf("%s has ended (%v), see %s", tool, command.Wait(), log.Name())) })
	return nil
}

// Wait returns once the servers have ended.
func (c *Cluster) Wait() { c.servers.Wait() }

// Until waits for a step of the set-up, with a limit that only a broken cluster reaches.
func Until(ctx context.Context, done func() bool) error {
	return wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, 5*time.Minute, true,
		func(context.Context) (bool, error) { return done(), nil })
}

func freePorts(count int) ([]int, error) {
	var ports []int
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}
