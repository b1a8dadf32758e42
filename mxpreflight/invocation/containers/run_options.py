"""The options of `docker run` 28 and `podman run` 4, from their help. nerdctl takes Docker's."""

from mxpreflight.invocation.containers.options import OptionTable

GLOBAL = OptionTable(
    "config= c/context= D/debug H/host= l/log-level= tls tlscacert= tlscert= tlskey= tlsverify "
    "cgroup-manager= connection= events-backend= r/remote root= runroot= runtime= storage-driver= storage-opt= tmpdir= "
    "url= a/address= n/namespace= snapshotter="
)

_SHARED = (
    "add-host= annotation= a/attach= blkio-weight= blkio-weight-device= cap-add= cap-drop= cgroup-parent= cgroupns= "
    "cidfile= cpu-count= cpu-percent= cpu-period= cpu-quota= cpu-rt-period= cpu-rt-runtime= c/cpu-shares= cpus= "
    "cpuset-cpus= cpuset-mems= d/detach detach-keys= device= device-cgroup-rule= device-read-bps= device-read-iops= "
    "device-write-bps= device-write-iops= disable-content-trust dns= dns-opt/dns-option= dns-search= domainname= "
    "entrypoint= e/env= env-file= expose= gpus= group-add= health-cmd= health-interval= health-retries= "
    "health-start-interval= health-start-period= health-timeout= help h/hostname= init i/interactive io-maxbandwidth= "
    "io-maxiops= ip= ip6= ipc= isolation= kernel-memory= l/label= label-file= link= link-local-ip= log-driver= "
    "log-opt= mac-address= m/memory= memory-reservation= memory-swap= memory-swappiness= mount= name= net/network= "
    "net-alias/network-alias= no-healthcheck oom-kill-disable oom-score-adj= pid= pids-limit= platform= privileged "
    "p/publish= P/publish-all pull= q/quiet read-only restart= rm runtime= security-opt= shm-size= sig-proxy "
    "stop-signal= stop-timeout= storage-opt= sysctl= tmpfs= t/tty ulimit= use-api-socket u/user= userns= uts= "
    "v/volume= volume-driver= volumes-from= w/workdir="
)
_PODMAN = (  # verbatim
    "arch= authfile= cgroup-conf= cgroups= chrootdirs= conmon-pidfile= env-host env-merge= gidmap= health-on-failure= "
    "hostuser= http-proxy image-volume= init-path= no-hosts os= passwd passwd-entry= personality= pidfile= pod= "
    "pod-id-file= preserve-fds= read-only-tmpfs replace requires= rmi rootfs sdnotify= seccomp-policy= secret= "
    "subgidname= subuidname= systemd= timeout= tls-verify tz= uidmap= umask= unsetenv= unsetenv-all variant="
)


def of_run(tool: str) -> OptionTable:
    return OptionTable(f"{_SHARED} {_PODMAN}" if tool == "podman" else _SHARED)
