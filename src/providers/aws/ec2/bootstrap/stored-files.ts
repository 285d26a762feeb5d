import { gzipSync } from "node:zlib";
import { shortHash } from "../../../../core/util/names.ts";
import { cloudConfig, type NodeFile } from "../../../../kubeadm/bootstrap/cloud-config.ts";
import { withoutComments } from "../../../../kubeadm/bootstrap/user-data.ts";
import { MOST_USER_DATA_BYTES } from "../../checks/machines.ts";
import { BOOT_FOLDERS } from "./contract.ts";
import script from "./scripts/stored.sh?raw";

/** The bytes for a launch template. cloud-init unpacks them, and EC2's 16 KB limit counts them. */
export const packUserData = (text: string): Buffer => gzipSync(text, { level: 9 });

/** A parameter's value. SSM would refuse a text with "{{" in it. */
export const packPiece = (text: string): string => packUserData(text).toString("base64");

/** What a parameter of the standard tier holds. */
const MOST_PIECE_CHARACTERS = 4096;
/** Another version of zlib may pack the same text a little worse. */
const SPARE_BYTES = 256;

/** A part of a file, in a parameter of its own. */
export interface Piece {
  /** Below the nodes' path. */
  name: string;
  text: string;
  /** Only control planes may read it. */
  isPrivate: boolean;
}

/** What a machine boots: its user data, and what that names in the store. */
export interface Boot {
  text: string;
  pieces: Piece[];
}

function slicesOf(text: string): string[] {
  if (packPiece(text).length <= MOST_PIECE_CHARACTERS - 64) return [text];
  const characters = [...text];
  const second = characters.splice(characters.length >> 1);
  return [characters, second].flatMap((half) => slicesOf(half.join("")));
}

const piecesOf = ({ content }: NodeFile, isPrivate: boolean): Piece[] =>
  slicesOf(content).map((text) => ({
    name: `${isPrivate ? BOOT_FOLDERS.private : BOOT_FOLDERS.shared}/${shortHash(text, 32)}`,
    text,
    isPrivate,
  }));

/** The other scripts prepare the machine, run preBootstrap, reach the store and report a failure. */
const CAN_WAIT = /^\/etc\/slipway\/(lib\/\d+-(?!(steps|aws|machine|cloudformation)\.sh)|.*\.(json|yaml)$)/;

/** Private files always go to the store. Of the others, the largest do until the rest fits. */
export function bootOf(files: NodeFile[], privateFiles: NodeFile[] = []): Boot {
  const stored = new Map(privateFiles.map((file) => [file, piecesOf(file, true)]));
  const waiting = files.filter(({ path }) => CAN_WAIT.test(path)).sort((a, b) => a.content.length - b.content.length);
  for (;;) {
    const lines = [...stored].map(([{ path }, pieces]) => `${[path, ...pieces.map(({ name }) => name)].join(" ")}\n`);
    const fetcher = [
      { path: "/etc/slipway/stored", content: lines.join("") },
      { path: "/etc/slipway/lib/98-stored.sh", content: withoutComments(script) },
    ];
    const text = cloudConfig([...files.filter((file) => !stored.has(file)), ...(stored.size > 0 ? fetcher : [])]);
    const next = waiting.pop();
    if (!next || packUserData(text).length <= MOST_USER_DATA_BYTES - SPARE_BYTES) {
      return { text, pieces: [...stored.values()].flat() };
    }
    stored.set(next, piecesOf(next, false));
  }
}
