"""What the server reports."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, TypedDict

Fields = dict[str, Any]
Proof = Literal["kernel", "observed"]


class ProcessInfo(TypedDict, total=False):
    pid: int
    command: str
    suspended: bool


class Status(TypedDict, total=False):
    """A range, as docs/protocol.md describes it. Fields that do not apply are left out."""

    state: Literal["running", "stopping", "completed", "killed", "failed"]
    exit_code: int
    signal: str
    signal_number: int
    proof: Proof
    cause: str
    reason: str
    detail: str
    containment: str
    wall_ms: float
    cpu_ms: float
    processes: list[ProcessInfo]
    ports: list[int]
    containers: list[Fields]


class Reply(TypedDict, total=False):
    """A tool's answer, as docs/tools.md describes it. `text` is what a model would be shown."""

    text: str
    output: str
    wait: str
    job_id: str
    terminal_id: str
    owner: str
    label: str
    state: str
    exit_code: int
    signal: str
    proof: Proof
    reason: str
    detail: str
    containment: str
    stopped_by: str
    pid: int
    ports: list[int]
    processes: list[ProcessInfo]
    running: list[ProcessInfo]
    leftovers: Any
    spared: list[ProcessInfo]
    forced: bool
    out_of_memory: bool
    peak_memory_bytes: int
    unread_input_bytes: int
    log_path: str
    log_ends_at: int
    log_resumes_at: int
    exited_before_stop: bool
    containers: list[Fields]
    services: list[str]
    matches: int
    not_sent: str
    matched_line: str
    hint: str
    silent_ms: int
    dropped_bytes: int
    skipped: dict[str, int]
    next_offset: int
    activity: Literal["idle", "busy", "unknown"]
    activity_reason: str
    waiting_for_input: bool
    input_unread: bool
    cols: int
    rows: int
    cursor: dict[str, int]
    highlighted: list[Fields]
    jobs: list[Reply]
    terminals: list[Reply]
    finished_jobs: list[Any]


class Event(NamedTuple):
    """`note` and `server_lost` have only `text`. With a lost server went all its jobs and terminals."""

    kind: Literal["job_settled", "job_stop_requested", "note", "server_lost"]
    fields: Reply
