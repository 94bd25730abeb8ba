# shellcheck shell=bash
# A control group holds processes or hands controllers down, but not both. So the group of
# nix-daemon.service can count its builds' memory only once the daemon has moved below it, and must
# stop doing so before the next daemon can start in it.

daemon() {
    systemctl show --property "$1" --value nix-daemon.service
}

start_counting() {
    local unit own process
    unit=/sys/fs/cgroup$(daemon ControlGroup)
    for _ in {1..300}; do
        own=/sys/fs/cgroup$(sed -n 's/^0:://p' "/proc/$(daemon MainPID)/cgroup")
        if [[ $own == "$unit"/* ]]; then
            # The connections of an earlier daemon outlive it, and would keep the group occupied.
            while read -r process; do
                echo "$process" >"$own/cgroup.procs" || true
            done <"$unit/cgroup.procs"
            echo +memory >"$unit/cgroup.subtree_control" && return
        fi
        sleep 0.1
    done
    echo "the builds of nix-daemon.service cannot be counted: it has not moved into a group of its own" >&2
    return 1
}

stop_counting() {
    local unit group
    unit=$(daemon ControlGroup)
    [[ -n $unit && -d /sys/fs/cgroup$unit ]] || return 0
    # A build may have handed the controller further down.
    find "/sys/fs/cgroup$unit" -depth -type d | while read -r group; do
        echo -memory >"$group/cgroup.subtree_control" || true
    done
}
