"""The build's own defences."""

from harness import gateway_binary, process


def test_the_program_is_hardened():
    facts = process.run(["readelf", "--wide", "-l", "-d", "--dyn-syms", gateway_binary()]).out
    (stack,) = (line for line in facts.splitlines() if "GNU_STACK" in line)
    assert " RW " in stack
    for mark in ("GNU_RELRO", "BIND_NOW", " PIE", "__stack_chk_fail"):
        assert mark in facts
    assert "snprintf_chk" in facts or "__asan_init" in facts  # a sanitized build is not fortified
