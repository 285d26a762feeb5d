import { closeSync, copyFileSync, mkdirSync, openSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { execa } from "execa";
import which from "which";

/** EBS volumes as loop devices, which machines probe, format and mount as they would the real ones. */
export function loopDisks(folder) {
  const disks = new Map();

  async function make(volumeId) {
    const file = join(folder, volumeId);
    writeFileSync(file, "");
    truncateSync(file, 2 ** 30);
    const { stdout: device } = await execa("losetup", ["--find", "--show", file]);
    // Detached while it is open, it goes with its last user, even if this process is killed.
    const descriptor = openSync(device, "r");
    await execa("losetup", ["--detach", device]);
    return { device, descriptor };
  }

  return {
    /** Under the name that udev gives it on a Nitro machine. */
    async plugIn(devices, volumeId) {
      const name = join(devices, `nvme-Amazon_Elastic_Block_Store_${volumeId.replace("-", "")}`);
      if (statSync(name, { throwIfNoEntry: false })) return;
      if (!disks.has(volumeId)) disks.set(volumeId, await make(volumeId));
      await execa("cp", ["--archive", disks.get(volumeId).device, name]);
    },
    release() {
      for (const { descriptor } of disks.values()) closeSync(descriptor);
    },
  };
}

/** The node image has no e2fsprogs, so machines get this host's. */
export async function lendMkfs(folder) {
  const program = await which("mkfs.ext4");
  const libraries = (await execa("ldd", [program])).stdout.match(/\/\S*lib(ext2fs|com_err|e2p)\S*/g);
  mkdirSync(join(folder, "lib"));
  copyFileSync(program, join(folder, "mkfs.ext4"));
  for (const library of libraries) copyFileSync(library, join(folder, "lib", basename(library)));
}
