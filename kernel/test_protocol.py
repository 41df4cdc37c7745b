"""The messaging protocol, through the real jupyter_client."""

import hashlib
import hmac
import json
import os
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest
import zmq
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.connect import write_connection_file

REQUESTS = [
    ("shell", "kernel_info_request", {}),
    ("shell", "execute_request", {"code": "1"}),
    ("shell", "complete_request", {"code": "fmt.", "cursor_pos": 4}),
    ("shell", "inspect_request", {"code": "fmt.Println", "cursor_pos": 6, "detail_level": 0}),
    ("shell", "is_complete_request", {"code": "1"}),
    ("shell", "history_request", {"hist_access_type": "tail", "n": 1, "output": False, "raw": True}),
    ("shell", "comm_info_request", {}),
    ("control", "kernel_info_request", {}),
    ("control", "interrupt_request", {}),
    ("control", "shutdown_request", {"restart": False}),
]


@pytest.fixture
def connect():
    """Opens bare ZeroMQ sockets to a kernel."""
    sockets = []

    def open_socket(kernel, kind, port, **options):
        s = zmq.Context.instance().socket(kind)
        s.linger, s.rcvtimeo = 0, 30_000
        for name, value in options.items():
            setattr(s, name, value)
        s.connect(f"tcp://127.0.0.1:{getattr(kernel.manager, port + '_port')}")
        sockets.append(s)
        return s

    yield open_socket
    for s in sockets:
        s.close()


def test_busy_and_idle_surround_every_request(kernel):
    for channel, kind, content in REQUESTS:
        types = kernel.ask(kind, channel, **content).types
        assert (types[0], types[-1], types.count("busy")) == ("busy", "idle", 1), kind


def test_output_comes_in_order_and_before_idle(kernel):
    done = kernel.run('fmt.Print("a"); fmt.Fprint(os.Stderr, "b"); fmt.Print("c"); 6 * 7')
    assert done.types == ["busy", "execute_input", "stream", "stream", "stream", "execute_result", "idle"]
    assert (done.text(), done.text("stderr"), done.value) == ("ac", "b", "42")


def test_a_failure_aborts_the_cells_queued_behind_it(kernel):
    kernel.run("x := 1")
    failing = kernel.send("execute_request", code='time.Sleep(200 * time.Millisecond); panic("no")')
    queued = kernel.send("execute_request", code="x = 2")
    other = kernel.send("kernel_info_request")
    assert kernel.finish(failing).reply["status"] == "error"
    aborted = kernel.finish(queued)
    assert aborted.reply == {"status": "aborted", "execution_count": 2}
    assert aborted.types == ["busy", "idle"]
    assert kernel.finish(other).reply["status"] == "ok"
    assert kernel.run("x").value == "1"


def test_a_slow_browser_has_all_its_cells_aborted(kernel):
    def run_cell(code):
        message = kernel.client.session.msg("execute_request", {"code": code}, metadata={"cellId": "a"})
        kernel.client.shell_channel.send(message)
        return message["msg_id"]

    failing = run_cell("missing")
    barrier = kernel.published(failing, lambda m: m["msg_type"] == "comm_open")[-1]["content"]["comm_id"]
    time.sleep(0.2)
    late = run_cell("1")
    kernel.send("comm_close", comm_id=barrier, data={})
    after = run_cell("2")
    assert kernel.finish(failing).reply["status"] == "error"
    assert kernel.finish(late).reply == {"status": "aborted", "execution_count": None}
    assert kernel.finish(after).value == "2"


@pytest.mark.parametrize("option", [{"stop_on_error": False}, {"silent": True}])
def test_some_failures_abort_nothing(kernel, option):
    failing = kernel.send("execute_request", code='time.Sleep(100 * time.Millisecond); panic("no")', **option)
    queued = kernel.send("execute_request", code="1 + 1")
    assert kernel.finish(failing).reply["status"] == "error"
    assert kernel.finish(queued).value == "2"


def test_silent_and_store_history(kernel):
    assert kernel.run("x := 1").reply["execution_count"] == 1
    for code in ['x++; fmt.Println("hidden"); x', "undefined"]:
        silent = kernel.run(code, silent=True, store_history=True)
        assert (silent.types, silent.reply["execution_count"]) == (["busy", "idle"], 1)
    unstored = kernel.run("x", store_history=False)
    assert (unstored.value, unstored.reply["execution_count"]) == ("2", 1)
    assert kernel.run("x + 1").reply["execution_count"] == 2
    assert kernel.ask("history_request", hist_access_type="tail", n=9).reply["history"] == [
        [1, 1, "x := 1"],
        [1, 2, "x + 1"],
    ]


def test_cursor_counts_code_points(kernel):
    kernel.run("γrate, 𝐖first := 0.5, 2")
    for code, cursor, want, start in [
        ("𝐖first + γra + 1", 12, "γrate", 9),
        ("γrate * 𝐖fi", 11, "𝐖first", 8),
        ("γrate * 𝐖fi", 999, "𝐖first", 8),
    ]:
        reply = kernel.ask("complete_request", code=code, cursor_pos=cursor).reply
        assert (reply["matches"], reply["cursor_start"], reply["cursor_end"]) == ([want], start, min(cursor, len(code)))
    assert kernel.ask("complete_request", code="γ", cursor_pos=-3).reply["cursor_start"] == 0
    found = kernel.ask("inspect_request", code="𝐖first+𝐖first+𝐖first+γrate", cursor_pos=22).reply
    assert "float64" in found["data"]["text/plain"]


def test_control_works_during_a_cell(kernel):
    kernel.run("kept := 7")
    running = kernel.begin("for {}")
    assert kernel.ask("kernel_info_request", "control").reply["implementation"] == "rulelab"
    assert kernel.ask("interrupt_request", "control").reply == {"status": "ok"}
    assert kernel.finish(running).reply["ename"] == "Interrupted"
    assert kernel.run("kept").value == "7"

    kernel.begin("for {}")
    assert kernel.ask("shutdown_request", "control", restart=True).reply == {"status": "ok", "restart": True}
    assert kernel.manager.provisioner.process.wait(30) == 0


def test_shutdown_on_the_shell_channel(kernel):
    kernel.run("1")
    assert kernel.ask("shutdown_request").reply == {"status": "ok", "restart": False}
    assert kernel.manager.provisioner.process.wait(30) == 0


def test_interrupt_by_message_or_signal_and_harmless_when_idle(kernel):
    assert kernel.manager.kernel_spec.interrupt_mode == "message"
    kernel.run("kept := 7")
    for interrupt in [kernel.manager.interrupt_kernel, lambda: kernel.manager.signal_kernel(signal.SIGINT)]:
        running = kernel.begin("time.Sleep(time.Hour)")
        interrupt()
        assert kernel.finish(running).reply["ename"] == "Interrupted"
        interrupt()
        time.sleep(0.3)
        assert kernel.run("time.Sleep(20 * time.Millisecond); kept").value == "7"


def test_restart_forgets_values(kernel):
    kernel.run("gone := 7")
    kernel.manager.restart_kernel()
    kernel.client.wait_for_ready(30)
    after = kernel.run("gone")
    assert (after.reply["status"], after.reply["execution_count"]) == ("error", 1)


def test_each_subscription_is_welcomed(kernel, connect):
    assert kernel.client.get_iopub_msg(timeout=30)["msg_type"] == "iopub_welcome"
    for topic in ["", "kernel."]:
        frames = connect(kernel, zmq.SUB, "iopub", subscribe=topic.encode()).recv_multipart()
        assert json.loads(frames[3])["msg_type"] == "iopub_welcome"
        assert frames[4] == b"{}"
        assert json.loads(frames[6]) == {"subscription": topic}


def test_background_output_keeps_its_parent(kernel):
    first = kernel.send("execute_request", code='go func() { time.Sleep(300 * time.Millisecond); fmt.Print("late") }()')
    assert kernel.finish(first).reply["status"] == "ok"
    kernel.ask("kernel_info_request")
    (late,) = kernel.published(first, lambda m: m["msg_type"] == "stream")
    assert late["content"]["text"] == "late"


def test_the_kernel_ends_with_its_parent():
    script = (
        "from jupyter_client.manager import start_new_kernel\n"
        "manager, client = start_new_kernel(kernel_name='rulelab')\n"
        "client.execute('for {}')\n"
        "print(manager.provisioner.pid, flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        orphan = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    deadline = time.monotonic() + 30
    try:
        while orphan.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                orphan.kill()
                pytest.fail("the kernel outlived its parent")
            time.sleep(0.05)
    except psutil.NoSuchProcess:
        pass


def test_reply_shapes(kernel):
    nothing = kernel.ask("complete_request", code="zzzz", cursor_pos=4).reply
    assert (nothing["status"], nothing["matches"], nothing["cursor_end"]) == ("ok", [], 4)
    assert kernel.ask("inspect_request", code="zzzz", cursor_pos=2).reply == {
        "status": "ok",
        "found": False,
        "data": {},
        "metadata": {},
    }
    failed = kernel.run("zzzz")
    assert "zzzz" in failed.reply["traceback"][0]
    assert failed.contents("error") == [{k: failed.reply[k] for k in ["ename", "evalue", "traceback"]}]
    for channel, kind, content in REQUESTS:
        want = "complete" if kind == "is_complete_request" else "ok"
        assert kernel.ask(kind, channel, **content).reply["status"] == want


def test_missing_fields_and_unknown_types_are_tolerated(kernel):
    for kind in ["execute", "complete", "inspect", "is_complete", "history"]:
        assert kernel.ask(kind + "_request", surplus=1).reply["status"] in ["ok", "complete"]
    wrong = kernel.ask("execute_request", code=5).reply
    assert (wrong["status"], wrong["execution_count"]) == ("error", 1)
    for channel in ["shell", "control"]:
        assert len(kernel.until_idle(kernel.send("novel_request", channel))) == 2
        assert kernel.ask("kernel_info_request", channel).reply["status"] == "ok"


def test_input_goes_to_the_client_that_allowed_it(kernel):
    other = BlockingKernelClient()
    other.load_connection_info(kernel.manager.get_connection_info())
    other.start_channels(hb=False)
    other.wait_for_ready(30)

    for call, password in [("Input", False), ("Password", True)]:
        request = kernel.send("execute_request", code=f's := display.{call}("name? "); fmt.Print(s)', allow_stdin=True)
        question = kernel.client.get_stdin_msg(timeout=30)
        assert question["content"] == {"prompt": "name? ", "password": password}
        assert question["parent_header"]["msg_id"] == request
        other.input("not mine to answer")
        time.sleep(0.1)
        kernel.client.input("η")
        assert kernel.finish(request).text() == "η"
    assert not other.stdin_channel.msg_ready()
    other.stop_channels()

    assert "does not take input" in kernel.run('s := display.Input("name? ")').reply["evalue"]
    assert not kernel.client.stdin_channel.msg_ready()


def test_an_interrupt_ends_the_wait_for_input(kernel):
    request = kernel.send("execute_request", code='s := display.Input("?")', allow_stdin=True)
    kernel.client.get_stdin_msg(timeout=30)
    kernel.manager.interrupt_kernel()
    assert kernel.finish(request).reply["status"] == "error"
    assert kernel.run("1").value == "1"


def test_an_unknown_comm_is_closed(kernel):
    published = kernel.until_idle(kernel.send("comm_open", comm_id="c1", target_name="jupyter.widget", data={}))
    assert [(m["msg_type"], m["content"]) for m in published[1:-1]] == [("comm_close", {"comm_id": "c1", "data": {}})]
    assert kernel.ask("comm_info_request").reply["comms"] == {}


def test_displays_and_their_updates(kernel):
    (shown,) = kernel.run('display.JSON(map[string]int{"a": 1})').contents("display_data")
    assert shown["data"] == {"application/json": {"a": 1}, "text/plain": '{"a":1}'}
    (first,) = kernel.run("h := display.NewHandle(1)").contents("display_data")
    (second,) = kernel.run("h.Show(2)").contents("update_display_data")
    assert second["transient"]["display_id"] == first["transient"]["display_id"] != ""
    assert second["data"] == {"text/plain": "2"}
    assert kernel.run("display.Clear()").contents("clear_output") == [{"wait": True}]


def test_the_four_json_frames_are_signed(kernel, connect):
    shell = connect(kernel, zmq.DEALER, "shell")
    request = kernel.client.session.send(shell, "kernel_info_request", {})
    delimiter, signature, *parts = shell.recv_multipart()
    assert (delimiter, len(parts)) == (b"<IDS|MSG>", 4)
    assert signature.decode() == hmac.new(kernel.client.session.key, b"".join(parts), hashlib.sha256).hexdigest()
    assert json.loads(parts[1])["msg_id"] == request["msg_id"]
    info = json.loads(parts[3])
    assert (info["protocol_version"], info["supported_features"]) == ("5.5", [])


def test_an_empty_key_turns_signing_off(start_kernel, connect):
    kernel = start_kernel(key=b"")
    shell = connect(kernel, zmq.DEALER, "shell")
    kernel.client.session.send(shell, "kernel_info_request", {})
    assert shell.recv_multipart()[1] == b""


@pytest.mark.parametrize("channel", ["shell", "control"])
def test_bad_and_replayed_messages_are_dropped(kernel, connect, channel):
    session = kernel.client.session
    dealer = connect(kernel, zmq.DEALER, channel)
    kernel.run("1")

    def frames(kind):
        return session.serialize(session.msg(kind, {}))

    def signed(*parts):
        return [b"<IDS|MSG>", session.sign(list(parts)), *parts]

    once = frames("kernel_info_request")
    dealer.send_multipart(once)
    dealer.recv_multipart()

    delimiter, signature, header, *rest = frames("shutdown_request")
    for bad in [
        once,
        [delimiter, once[1].upper(), *once[2:]],
        [delimiter, b"", header, *rest],
        [delimiter, b"0" * 64, header, *rest],
        [delimiter, signature, header, b"{}", b"{}", b'{"restart": true}'],
        [signature, header, *rest],
        [delimiter, signature, header],
        [b""],
        signed(b"{", b"{}", b"{}", b"{}"),
        signed(b"{}", b"{}", b"{}", b"{}"),
        signed(header, b"{}", b"{}", b"[]"),
    ]:
        dealer.send_multipart(bad)
    last = session.send(dealer, "kernel_info_request", {})
    assert json.loads(dealer.recv_multipart()[3])["msg_id"] == last["msg_id"]
    assert kernel.run("1").value == "1"
    assert [m for m in kernel.unread if m["msg_type"] == "stream"] == []


@pytest.mark.parametrize("ip", ["127.0.0.1", "127.0.0.2"] if sys.platform == "linux" else ["127.0.0.1"])
def test_it_listens_only_where_told(rulelab, tmp_path, ip):
    path, told = write_connection_file(str(tmp_path / "connection.json"), ip=ip, key=b"k")
    want = {(ip, port) for name, port in told.items() if name.endswith("_port")}
    with subprocess.Popen([rulelab, "kernel", path]) as process:
        try:
            found = set()
            while len(found) < 5 and process.poll() is None:
                time.sleep(0.02)
                found = {tuple(c.laddr) for c in psutil.Process(process.pid).net_connections("inet")}
        finally:
            process.terminate()
    assert found == want


def test_ipc_opens_no_port(start_kernel, tmp_path_factory):
    kernel = start_kernel(transport="ipc", ip=str(tmp_path_factory.mktemp("s") / "k"))
    assert kernel.run("1").value == "1"
    assert psutil.Process(kernel.manager.provisioner.pid).net_connections("inet") == []


def test_heartbeat_echoes_during_a_cell(kernel, connect):
    kernel.begin("time.Sleep(time.Hour)")
    heart = connect(kernel, zmq.REQ, "hb")
    for beat in [b"ping", os.urandom(300)]:
        heart.send(beat)
        assert heart.recv() == beat


def test_zmtp_pings_keep_a_connection_open(kernel, connect):
    kernel.run("1")
    shell = connect(kernel, zmq.DEALER, "shell", heartbeat_ivl=20, heartbeat_timeout=400)
    with shell.get_monitor_socket(zmq.EVENT_DISCONNECTED) as monitor:
        kernel.client.session.send(shell, "execute_request", {"code": "time.Sleep(800 * time.Millisecond)"})
        assert json.loads(shell.recv_multipart()[5])["status"] == "ok"
        assert not monitor.poll(0)
        shell.disable_monitor()


def test_a_flood_is_batched_and_capped_whoever_else_is_connected(kernel, connect):
    kernel.run("1")
    stalled = connect(kernel, zmq.SUB, "iopub", subscribe=b"", rcvhwm=1, rcvbuf=1024)
    stalled.recv_multipart()
    with socket.create_connection(("127.0.0.1", kernel.manager.iopub_port)):
        for _ in range(4):
            flood = kernel.run('pad := strings.Repeat("η", 100)\nfor i := range 20000 { fmt.Println(pad, i) }')
            assert flood.text().endswith("η 19999\n")
            assert "left out" in flood.text("stderr")
            assert len(flood.text().encode()) < 2.1 * 2**20
            assert len(flood.published) < 1000


def test_history(kernel):
    for code in ["a := 1", "a + 1", "b := 2", "a + 1"]:
        kernel.run(code)

    def lines(**content):
        return [line for _, line, _ in kernel.ask("history_request", **content).reply["history"]]

    assert lines(hist_access_type="tail", n=2) == [3, 4]
    assert lines(hist_access_type="range", session=0, start=2, stop=4) == [2, 3]
    assert lines(hist_access_type="range", session=-1, start=1) == []
    assert lines(hist_access_type="search", pattern="? := *") == [1, 3]
    assert lines(hist_access_type="search", pattern="a + *", unique=True) == [4]
    assert kernel.ask("history_request", hist_access_type="tail", n=2, output=True).reply["history"] == [
        [1, 3, ["b := 2", None]],
        [1, 4, ["a + 1", "2"]],
    ]


def test_user_expressions(kernel):
    done = kernel.run("x := 4", user_expressions={"double": "2 * x", "wrong": "y"})
    assert done.reply["user_expressions"]["double"] == {"status": "ok", "data": {"text/plain": "8"}, "metadata": {}}
    assert done.reply["user_expressions"]["wrong"]["status"] == "error"
    assert done.types == ["busy", "execute_input", "idle"]
