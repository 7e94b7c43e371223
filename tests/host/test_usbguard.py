"""`lbm import usbguard`, by what its rules decide in replay."""

import pytest

from support import lbm, reasons, refusal, shared
from support.usb import BULK, Capture
from support.usbguard import ALL, CONDITIONS, MATCHES, ONE_KEYBOARD, USBGUARD, specimens

IMPORT = ("import", "usbguard")


@pytest.fixture
def decide(scratch):
    """Imports, and returns the rule that keeps out each specimen, or None."""
    capture, frames = Capture(), {}
    for capture.address, (key, each) in enumerate(specimens().items(), 2):
        capture.enumerate(each.descriptor, each.configurations, each.strings)
        frames[key] = capture.transfer(BULK, 1, b"x")
    path = capture.save(scratch / "specimens.pcap")

    def decide(*arguments):
        lbm(*IMPORT, *arguments, "-o", scratch / "devices.d/imported.rules")
        found = reasons(path, scratch / "devices.d")
        return {key: found.get(frame) for key, frame in frames.items()}

    return decide


@pytest.fixture
def write(scratch):
    def write(text, name="rules.conf"):
        (scratch / name).parent.mkdir(exist_ok=True)
        (scratch / name).write_bytes(text.encode())
        return scratch / name

    return write


def allowed(decisions):
    return "".join(key for key, rule in decisions.items() if not rule)


def test_every_attribute_and_operator(decide, write):
    assert {rule: allowed(decide(write(f"allow {rule}"))) for rule in MATCHES} == MATCHES


def test_conditions(decide, write):
    found = {text: allowed(decide(write(f"allow if {text}"))) for text in CONDITIONS}
    assert found == {text: ALL if holds else "" for text, holds in CONDITIONS.items()}


def test_allowed_matches_with_no_earlier_device(decide, write):
    rules = ONE_KEYBOARD + "allow if allowed-matches(id one-of { 1209:* abcd:000a })"
    assert allowed(decide(write(rules))) == "kb"


def test_the_first_match_decides_and_is_named(decide, write):
    rules = write("""# Sticks
        reject with-interface all-of { 08:*:* 03:*:* }
        block serial "U" label "too fast"

        allow id 1209:* name none-of { "" } # the rest
        allow serial "B"
    """)
    unmatched = dict.fromkeys("kc", "implicit target")
    assert decide(rules) == {"s": None, "u": "too fast", "b": "rules.conf:2", "t": None} | unmatched
    assert allowed(decide("--implicit", "allow", rules)) == "skct"
    assert allowed(decide("--implicit", "reject", rules)) == "st"


def test_the_daemons_settings_name_a_file_a_folder_and_the_implicit_target(decide, write, scratch):
    write('block serial "S"')
    write('block name "Stick"', "rules.d/.hidden")
    write('allow serial "U"\nallow name "Stick"', "rules.d/10-a.conf")
    write("block id 1209:000b\nblock id abcd:*", "rules.d/9-b.conf~")
    write("block", "rules.d/folder/ignored.conf")
    stock = (USBGUARD / "etc/usbguard/usbguard-daemon.conf").read_text()
    stock = stock.replace("/etc/usbguard", str(scratch))
    found = decide(write(stock, "daemon.conf"))
    assert [found[key] for key in "sbk"] == ["rules.conf:1", ".hidden:1", "9-b.conf~:2"]
    assert allowed(found) == "u"
    assert decide(scratch / "rules.conf", scratch / "rules.d") == found
    lenient = write(stock + "ImplicitPolicyTarget = allow\n", "daemon.conf")
    assert allowed(decide(lenient)) == "uct"
    assert allowed(decide("--implicit", "block", lenient)) == "u"


def test_files_as_people_save_them(decide, write):
    text = '\ufeff# Mine\r\n\r\n\tALLOW  Serial\t"S" \r\nallow id one-of {abcd:000a}#keys'
    assert allowed(decide(write(text))) == "sk"


def test_text_stays_text(decide, write):
    path = write('block serial "S" label "\\x0a\\": true \\x1b" # \x1b[2J', "a\nallow true #")
    assert allowed(decide(path)) == ""
    assert "\x1b" not in lbm(*IMPORT, path).stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("block if localtime(08:00-17:00)", "localtime has no equivalent"),
        ("allow if !random(0.5)", "random has no equivalent"),
        ("allow if one-of { true rule-applied }", "keep no history"),
        ("allow if rule-evaluated(10)", "keep no history"),
        ("allow if sunny", "unknown condition"),
        ('block if allowed-matches(name "x")', "only if its query is"),
        ("block if allowed-matches(with-interface 03:01:01)", "only if its query is"),
        ("block if allowed-matches(id 1209:* with-interface one-of { 03:*:* })", "only if its"),
        ("block if allowed-matches(id none-of { 1209:* })", "only if its query is"),
        ("block if allowed-matches", "only if its query is"),
        ("block if allowed-matches(id *:*)", "it counts root hubs"),
        ("block if allowed-matches(with-interface one-of { 09:*:* })", "it counts root hubs"),
        ("block if allowed-matches(id 1209:*", "a ( is never closed"),
        ('block via-port "usb2"', "never blocks a root hub"),
        ("reject id 1d6b:0003", "never blocks a root hub"),
        ("permit id 1209:*", "expected allow, block or reject, not permit"),
        ('allow parent-hub "usb1"', "not parent-hub"),
        ("allow id *:000a", "expected an ID"),
        ("allow id", "ends too early"),
        ("allow 1209:* id 1209:*", "id is there twice"),
        ("allow with-interface 03:*:01", "expected an interface"),
        ("allow with-interface all-of { }", "the set is empty"),
        ("allow with-interface one-of 03:*:*", "expected a set"),
        ("allow with-interface { 03:*:* # }", "a { is never closed"),
        ("allow name “Stick”", "straight double quotes"),
        ('allow name "Stick', "never closed"),
        (r'allow name "a\n"', "unknown escape"),
        ("# off\rallow", "carriage return"),
        (f"allow id one-of {{ {'1209:* ' * 1001}}}", "at most 1000 values"),
    ],
    ids=lambda value: value[:40],
)
def test_an_error_names_its_line_and_nothing_is_written(write, line, message):
    rules, output = write(f"allow id 1209:*\n\n{line}\nallow\n"), write("old", "out.rules")
    error = refusal(*IMPORT, rules, "-o", output)
    assert f"{rules}:3: " in error and message in error
    assert output.read_text() == "old"
    assert lbm(*IMPORT, rules, status=1).stdout == ""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("PresentDevicePolicy=keep", ":2: PresentDevicePolicy=keep has no equivalent"),
        ("InsertedDevicePolicy=block", ":2: InsertedDevicePolicy=block has no equivalent"),
        ("PresentControllerPolicy=apply-policy", "never blocks a root hub"),
        ("ImplicitPolicyTarget=deny", ":2: expected allow, block or reject"),
        ("RulesFile=/etc/rules", ":2: unknown setting RulesFile"),
        ("allow id 1209:*", ":2: expected NAME=VALUE"),
        ("RuleFile=/nonexistent", "cannot read /nonexistent"),
        ("RuleFolder=/nonexistent", "cannot read /nonexistent"),
    ],
)
def test_settings_that_cannot_be_followed(write, line, message):
    assert message in refusal(*IMPORT, write(f"HidePII=false\n{line}\n"))


def test_surprises_get_a_warning_and_inputs_are_kept(write):
    rules = write('allow id 046D:c077\nallow name match-all { "a" }\nallow serial { "a" "b" }')
    warnings = lbm(*IMPORT, rules).stderr.splitlines()
    assert [f"{rules}:{n}: warning: " in each for n, each in enumerate(warnings, 1)] == [True] * 3
    assert "blocks every device" in lbm(*IMPORT, write("# none yet")).stderr
    assert "is an input too" in refusal(*IMPORT, write("allow"), "-o", rules)
    assert "not plain text" in refusal(*IMPORT, write("a\0l\0l\0o\0w\0"))


@pytest.mark.parametrize("path", shared("usbguard/*.conf"))
def test_real_policies(decide, path):
    errors = {"policy-6.conf": ":10: random has no", "policy-7.conf": ":8: the set is empty"}
    admitted = {"policy-1.conf": "sub", "policy-2.conf": "s"}
    if path.name in errors:
        assert f"{path}{errors[path.name]}" in lbm(*IMPORT, path, status=1).stderr
    else:
        assert allowed(decide(path)) == admitted.get(path.name, "")
