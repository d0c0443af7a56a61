"""A dataset's files while they are given their roles, and which of a folder's files are splits."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from msgspec import Struct

from graphaudit.errors import InputError
from graphaudit.infer import other_tasks
from graphaudit.infer.headers import open_table
from graphaudit.infer.profiles import InputTable
from graphaudit.infer.relations import Reference, RelationInput, Relations
from graphaudit.infer.unreadable import denied_caveats
from graphaudit.model import names
from graphaudit.model.card import NODE_TABLE, RELATION, Layout
from graphaudit.model.graph import Caveat
from graphaudit.options import ReadOptions
from graphaudit.readers import databases, parts
from graphaudit.readers.connections import DatabaseInUse
from graphaudit.readers.files import File, Folder
from graphaudit.readers.formats import sheets
from graphaudit.readers.inputs import Input, holds_table, protected
from graphaudit.readers.locating import open_container
from graphaudit.sources.locating import Files

Inputs = dict[str, Input]  # by role, or by path in a folder

_DATABASES = (".db", *databases.SUFFIXES)
# Such as splits.csv, split_masks_RL.csv, texas_split_0.6_0.2_0.npz, or a folder of them.
_SPLITS = re.compile(r"(.*[_-])?(splits?|masks)([_-].*|\d*)")
_SPLIT_SUFFIXES = (".npz", ".csv", ".tsv", ".parquet", ".pq", ".arrow", ".feather", ".json", ".pt")


class _Listing(Struct, frozen=True, eq=False):
    """The files of a folder, by path."""

    folder: Folder  # the whole folder, with each database replaced by its tables
    files: dict[str, File]  # without those that the user named separately
    splits: dict[str, File]  # those of `files` that hold node splits
    copies: list[str]  # the databases that only copy the other files


class NodeTableInput(Struct, frozen=True, eq=False):
    """The input that has a row for each shared node of one type."""

    input: Input
    id_col: str | None

    def open(self) -> InputTable:
        return open_table(self.input, "labels", ReadOptions())


@dataclass(frozen=True, kw_only=True, eq=False)
class Located:
    """A dataset's files, and the options for reading them.

    While `folder` is set, its files have no roles, and `inputs` has only those that the user named
    separately. `with_roles` ends that. The edges are then one input, or several `relations`.
    """

    files: Files
    options: ReadOptions
    inputs: Inputs  # by role
    relations: Relations | None = None
    references: tuple[Reference, ...] = ()  # from the unused tables to the labelled nodes
    node_tables: Mapping[str, NodeTableInput] = field(default_factory=dict)  # by node type
    reader: Layout = "auto"  # as a YAML card states it
    folder: Folder | None = None
    parent: "Located | None" = None  # set if `folder` is a subfolder of the source
    unused_files: tuple[str, ...] = ()
    unused_paths: Mapping[str, str] = field(default_factory=dict)  # the full name of each
    unused_inputs: tuple[Input, ...] = ()  # the tables among them
    covered_tables: tuple[str, ...] = ()  # as in `Origin`
    caveats: tuple[Caveat, ...] = ()

    @classmethod
    def of(cls, files: Files, options: ReadOptions) -> "Located":
        """Start from the roles that the user or a YAML card gave."""
        card_file = files.source.card
        inputs = {role: Input(given, role) for role, given in files.by_role.items()}
        caveats = other_tasks.check_files(inputs, has_card_file=card_file is not None)
        folders = (given for given in files.by_role.values() if isinstance(given, Folder))
        caveats += denied_caveats(table for folder in folders for table in folder.denied)
        node_tables = {
            node_type: NodeTableInput(inputs.pop(NODE_TABLE + node_type), keys.get("id_col"))
            for node_type, keys in (card_file.node_tables if card_file else {}).items()
        }
        located = cls(
            files=files, options=options, inputs=inputs, node_tables=node_tables, caveats=caveats
        )
        if card_file and card_file.relations:
            is_overruled = "weight_col" in files.source.typed
            by_name = {
                name: RelationInput(
                    inputs.pop(RELATION + name), keys, is_weight_overruled=is_overruled
                )
                for name, keys in card_file.relations.items()
            }
            return replace(located, relations=Relations(by_name))._settled()
        if card_file and card_file.reader != "auto":
            return replace(located, reader=card_file.reader)._settled()
        if isinstance(folder := files.by_role.get("edges"), Folder):
            del inputs["edges"]
            return replace(located, folder=folder)
        return located._settled()

    @property
    def may_ask(self) -> bool:
        """Whether an open choice is an error. A YAML card settles each one by convention."""
        return self.files.source.card is None

    @property
    def all_inputs(self) -> list[Input]:
        relations = self.relations.by_name.values() if self.relations else ()
        others = (*relations, *self.node_tables.values())
        return [*self.inputs.values(), *(table.input for table in others)]

    @property
    def file_names(self) -> dict[str, str]:
        """The names of the inputs that are files, by role, beginning with the edges."""
        roles = sorted(self.inputs, key=lambda role: role != "edges")
        return {role: self.inputs[role].name for role in roles if self.inputs[role].is_file}

    @property
    def relation_keys(self) -> dict[str, dict[str, str]]:
        """Each relation's file and keys, as a YAML card has them."""
        return {
            name: {
                "edges": relation.input.name if relation.input.is_file else name,
                **relation.keys,
            }
            for name, relation in (self.relations.by_name if self.relations else {}).items()
        }

    @property
    def node_table_keys(self) -> dict[str, dict[str, str]]:
        """The file and the id column of each type of shared node, as a YAML card has them."""
        return {
            node_type: {"table": table.input.name, "id_col": table.id_col or ""}
            for node_type, table in self.node_tables.items()
        }

    def without_node_tables_as_unused(self) -> "Located":
        """Stop listing the shared nodes' own tables as passed over, for a job that reads them."""
        names = {file.name for table in self.node_tables.values() for file in table.input.files}
        unused = (path for path in self.unused_files if self.unused_paths.get(path) not in names)
        return replace(self, unused_files=tuple(unused))

    @cached_property
    def graph_files(self) -> Folder:
        """The files that have no role yet and are not splits. Without a folder, there are none."""
        if self.folder is None:
            return Folder("", {})
        files, splits = self._listing.files, self._listing.splits
        return Folder(self.folder.name, {path: files[path] for path in files if path not in splits})

    def with_roles(
        self, chosen: Mapping[str, Input], relations: Relations | None = None
    ) -> "Located":
        """Give the chosen files their roles. Add the folder's splits, and list what is unused."""
        levels = [self]  # from this folder up to the source
        while parent := levels[-1].parent:
            levels.append(parent)
        if any(source.source is self.folder for source in chosen.values()):
            del levels[0]  # a folder that is read whole has no other files
        inputs = dict(chosen)
        for level in levels:
            inputs |= level._split_input()
        assigned = replace(
            self, inputs=inputs | self.inputs, relations=relations, folder=None, parent=None
        )
        unused = levels[-1]._files_outside(assigned.all_inputs) if levels else ()
        files = levels[-1]._listing.files if levels else {}
        paths = {path: files[path].name for path in unused if path in files}
        return replace(assigned, unused_files=unused, unused_paths=paths)._settled()

    @cached_property
    def _listing(self) -> _Listing:
        assert self.folder is not None
        folder, copies = _expand_databases(_expand_only_archive(self.folder))
        taken = _real_paths(self.all_inputs)
        files = {path: file for path, file in folder.files.items() if _real_path(file) not in taken}
        splits = _split_files(Folder(folder.name, files))
        return _Listing(folder, files, splits if len(splits) < len(files) else {}, copies)

    def _split_input(self) -> Inputs:
        folder, splits = self._listing.folder, self._listing.splits
        if not splits:
            return {}
        name = next(iter(splits.values())).name
        if len(splits) > 1:
            name = f"{folder.name}/{parts.common_glob(list(splits), folder)}"
        return {"splits": Input(Folder(name, splits))}

    def _files_outside(self, inputs: list[Input]) -> tuple[str, ...]:
        used = _real_paths(inputs)
        unused = [
            path
            for path, file in self._listing.files.items()
            if _real_path(file) not in used and not file.is_archive
        ]
        return (*unused, *self._listing.copies)

    def _settled(self) -> "Located":
        """Take the steps that follow once each file has its role."""
        inputs = dict(self.inputs)
        splits = inputs["splits"].source if "splits" in inputs else None
        if isinstance(splits, Folder):
            inputs["splits"] = Input(replace(splits, files=_split_files(splits) or splits.files))
        elif splits is None and self.files.listed_splits:
            inputs["splits"] = Input(self.files.listed_splits)
        settled = replace(self, inputs=inputs)
        for used in settled.all_inputs:  # now, so that it holds even if the rest of inference fails
            protected(used.source)
        caveats = self.caveats + other_tasks.check_unused_files(self.unused_files)
        if self.reader == "auto":
            caveats += other_tasks.check_content(
                inputs, self.options, has_card_file=not self.may_ask
            )
        return replace(settled, caveats=caveats)


def unused_tables(folder: Folder, unused_files: Sequence[str]) -> dict[str, File | Folder]:
    """Return the data among a folder's unused files, grouped into tables."""
    files = _expand_databases(_expand_only_archive(folder))[0].files
    unused = {path: files[path] for path in unused_files if path in files}
    return parts.group_parts(Folder(folder.name, unused))


def _expand_only_archive(folder: Folder) -> Folder:
    """Replace an archive by its members if it is the folder's only data file."""
    data = parts.all_parts(folder).files
    if len(data) != 1:
        return folder
    ((path, file),) = data.items()
    if not file.is_archive or not isinstance(content := open_container(file), Folder):
        return folder
    return Folder(folder.name, {f"{path}/{key}": member for key, member in content.files.items()})


def _expand_databases(folder: Folder) -> tuple[Folder, list[str]]:
    """Replace each database by its tables. Also list those that only copy the other files."""
    files, copies = dict[str, File](), []
    other_stems = {file.stem for file in folder.files.values() if file.suffix not in _DATABASES}
    for path, file in folder.files.items():
        tables = {path: file}
        try:
            tables = databases.list_tables(file).files if file.suffix in _DATABASES else tables
        except DatabaseInUse:
            raise
        except InputError:
            pass  # it may be a stray file, and is refused only if it is chosen
        if path not in tables and {table.stem for table in tables.values()} <= other_stems:
            copies.append(path)
            continue
        files |= {
            f"{path}#{key}" if key != path and key in files else key: table
            for key, table in tables.items()
        }
    return Folder(folder.name, files), copies


def _real_path(file: File) -> str:
    return os.path.realpath(file.name)


def _real_paths(inputs: list[Input]) -> set[str]:
    return {_real_path(file) for source in inputs for file in source.files}


def _split_files(folder: Folder) -> dict[str, File]:
    """Return the files whose names say that they hold node splits, or one part of a split each."""
    named = {path: file for path, file in folder.files.items() if _is_named_splits(path, file)}
    lists = {
        path: file for path, file in folder.files.items() if "/" not in path and _is_one_part(file)
    }
    return named or (lists if len(lists) > 1 else {})


def _is_named_splits(path: str, file: File) -> bool:
    top, _, inside = path.lower().partition("/")
    stem = top.split(".")[0]
    if stem in ("split", "splits"):
        return file.suffix in (*_SPLIT_SUFFIXES, ".txt", ".npy", "", *sheets.SUFFIXES)
    # Names such as edge_split.npz and split_labels.csv are about something else.
    if inside or re.search(r"edge|link|label|target|feature|nodes$", stem):
        return False
    return bool(_SPLITS.fullmatch(stem)) and file.suffix in _SPLIT_SUFFIXES


def _is_one_part(file: File) -> bool:
    """Return whether this is a file such as train_mask.npy, or train.txt with one column."""
    if not parts.is_data(file) or names.key(file.stem) not in names.PART_OF_MASK:
        return False
    if not holds_table(file):
        return file.suffix == ".npy"
    with suppress(InputError):
        return len(open_table(Input(file), "edges", ReadOptions(header="none")).columns) == 1
    return False
