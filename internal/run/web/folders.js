// The folders that a program sees, which lie in the worker's memory.

import { Directory, File, OpenDirectory, OpenFile, PreopenDirectory, wasi } from "@bjorn3/browser_wasi_shim";

/** @typedef {import("./process.js").Files} Files */

// The shim copies a whole file at each write that extends it. So a file is extended first, into room that doubles.
const { fd_write, fd_pwrite } = OpenFile.prototype;

OpenFile.prototype.fd_write = function (bytes) {
  extend(this.file, Number(this.file_pos) + bytes.length);
  return fd_write.call(this, bytes);
};

OpenFile.prototype.fd_pwrite = function (bytes, offset) {
  extend(this.file, Number(offset) + bytes.length);
  return fd_pwrite.call(this, bytes, offset);
};

/**
 * @param {File} file
 * @param {number} size
 */
function extend(file, size) {
  if (file.readonly || size <= file.data.length) return;
  if (size > file.data.buffer.byteLength) {
    const room = new Uint8Array(Math.max(size, 2 * file.data.length));
    room.set(file.data);
    file.data = room;
  }
  file.data = new Uint8Array(file.data.buffer, 0, size);
}

/**
 * @param {string} name
 * @param {Files} files
 */
export function writableFolder(name, files) {
  return new PreopenDirectory(name, treeOf([...files].map(([path, bytes]) => [path.split("/"), bytes, path])));
}

/**
 * @param {string} name
 * @param {Files} files Their paths start with the folder's name.
 */
export function readOnlyFolder(name, files) {
  const tree = treeOf([...files].map(([path, bytes]) => [path.split("/").slice(1), bytes, path]));
  return forbidChanges(new PreopenDirectory(name, tree));
}

/**
 * @param {[parts: string[], bytes: Uint8Array<ArrayBuffer>, path: string][]} files
 * @returns {Map<string, File | Directory>}
 */
function treeOf(files) {
  /** @type {Map<string, typeof files>} */
  const groups = new Map();
  for (const [[name, ...rest], bytes, path] of files) {
    if (/^\.{0,2}$/.test(name)) throw new Error(`The path "${path}" must be names between single slashes.`);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name)?.push([rest, bytes, path]);
  }
  const tree = new Map();
  for (const [name, group] of groups) {
    const file = group.find(([rest]) => rest.length === 0);
    if (file && group.length > 1) throw new Error(`"${file[2]}" is both a file and a folder.`);
    tree.set(name, file ? new File(file[1].buffer) : new Directory(treeOf(group)));
  }
  return tree;
}

/**
 * The shim has no read-only folders. Every change goes through one of these methods, of this folder or of one opened from it.
 * @template {OpenDirectory} T
 * @param {T} folder
 */
function forbidChanges(folder) {
  const open = folder.path_open.bind(folder);
  const refused = { ret: wasi.ERRNO_ROFS, fd_obj: null, inode_obj: null };
  folder.path_open = (lookup, path, flags, rights, inherited, fdFlags) => {
    if (flags & (wasi.OFLAGS_CREAT | wasi.OFLAGS_TRUNC) || rights & BigInt(wasi.RIGHTS_FD_WRITE)) return refused;
    const opened = open(lookup, path, flags, rights, inherited, fdFlags);
    if (opened.fd_obj instanceof OpenDirectory) forbidChanges(opened.fd_obj);
    return opened;
  };
  folder.path_unlink = folder.path_lookup = () => refused;
  folder.path_link = folder.path_create_directory = folder.path_unlink_file = folder.path_remove_directory = () => refused.ret;
  return folder;
}

/**
 * @param {Directory} folder
 * @param {Files} files
 */
export function filesIn(folder, prefix = "", files = new Map()) {
  for (const [name, entry] of folder.contents) {
    if (entry instanceof Directory) filesIn(entry, `${prefix}${name}/`, files);
    else if (entry instanceof File) files.set(prefix + name, entry.data.slice());
  }
  return files;
}
