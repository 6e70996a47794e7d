#!/usr/bin/env bash
# Runs the tests that need a real OOM killer or a mount namespace in a small emulated machine, and
# then lets a leak take all of that machine's memory. It needs qemu-system-x86, busybox-static and
# cpio, and no privilege.
#
# Usage: tests/survival/guest.sh BUILD KERNEL, where KERNEL is a vmlinuz such as Debian's.
set -euo pipefail
build=$(realpath "$1") kernel=$(realpath "$2")
source=$(realpath "$(dirname "$0")/..")
root=$(mktemp -d)
trap 'rm -rf "$root" "$root".{cpio,log}' EXIT

programs=("$build"/bin/tidyscope "$build"/tests/survival/survival_{tests,victim,hindered}
    "$(cc -print-file-name=libdw.so.1)" "$(cc -print-file-name=libunwind-x86_64.so.8)"
    "$(cc -print-file-name=libgcc_s.so.1)" "$(command -v unshare)" "$(command -v truncate)"
    "$(command -v seq)" "$(command -v dash)")
{
    printf '%s\n' "${programs[@]}" "$source/survival/programs/victim.c"
    ldd "${programs[@]}" | grep -oP '/\S+(?= \()'
} | sort -u | while read -r file; do
    install -D "$file" "$root/$(realpath -s "$file")"
done
install -D "$(command -v busybox)" "$root/box/busybox"
ln -s "$(command -v dash)" "$root/box/sh"
cat >"$root/init" <<END
#!/box/sh
export PATH=/usr/bin:/box TIDYSCOPE_TEST_CGROUP=/sys/fs/cgroup
/box/busybox --install -s /box
# A mount namespace cannot be made from the initial file system.
if [ ! -e /moved ]; then
    mkdir /new && mount -t tmpfs root /new && touch /new/moved
    for part in /*; do [ \$part = /new ] || cp -a \$part /new; done
    exec switch_root /new /init
fi
mkdir -p /proc /sys /dev /tmp
mount -t proc proc /proc && mount -t sysfs sys /sys && mount -t devtmpfs dev /dev
mkdir /dev/shm && mount -t cgroup2 cgroup /sys/fs/cgroup
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
$build/tests/survival/survival_tests -j1 --color=never --filter '@(oom_killer|real_disk)/*' &&
    { $build/bin/tidyscope run -o /tmp/all -- $build/tests/survival/survival_victim hoard leak; [ \$? = 137 ]; } &&
    dmesg | grep 'Out of memory: Killed' && $build/bin/tidyscope check /tmp/all | grep 'victim.c.*fills_memory' &&
    echo "the guest passed"
poweroff -f
END
chmod +x "$root/init"
(cd "$root" && find . | cpio --quiet -o -H newc -R 0:0) >"$root.cpio"

timeout 600 qemu-system-x86_64 -accel tcg -cpu max -m 384 -nic none -display none -serial stdio -no-reboot \
    -kernel "$kernel" -initrd "$root.cpio" -append 'console=ttyS0 loglevel=1 panic=-1' </dev/null |
    tee "$root.log"
grep -q 'the guest passed' "$root.log"
