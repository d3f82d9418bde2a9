"""What a script does around its `docker run`: moves, variables, later commands and other containers."""

import json

import pytest
from profiles import gaps, load, mounts, read, refusal

RUN = "docker run -d --name agent --network none"
HOME = {"HOME": "/home/me"}


@pytest.mark.parametrize(
    ("later", "gap"),
    [
        ("docker update --pids-limit -1 agent", "docker update --pids-limit -1 agent"),
        ("sudo docker container update -m 0 agent", "docker update -m 0 agent"),
        ('docker update --cpus 9 "$ID"', "docker update --cpus 9 $ID"),
        ("docker ps -q | xargs docker update --cpus 9", "docker update --cpus 9"),
        ("(docker update --cpus 9 agent)", "docker update --cpus 9 agent"),
        ("OUT=$(docker update --cpus 9 agent)", "docker update --cpus 9 agent"),
        ("sudo sh -c 'sleep 1; docker update --cpus 9 agent'", "docker update --cpus 9 agent"),
        ("$DOCKER update --cpus 9 agent", "$DOCKER update --cpus 9 agent"),
        ("podman update --cpus 9 --latest", "podman update --cpus 9 --latest"),
        ("docker exec --privileged agent login hunter2", "docker exec --privileged"),
        ("docker exec -e A=hunter2 -itu0 agent sh", "docker exec -u 0"),
        ("docker exec --user=root agent sh", "docker exec --user root"),
        ("docker exec $FLAGS agent sh", "docker exec with flags in a variable"),
        ("docker network connect --alias a bridge agent", "docker network connect --alias a bridge agent"),
        ("tar -c .ssh | docker cp - agent:/keys", "docker cp - agent:/keys"),
        ("docker cp .aws agent:/keys", "docker cp .aws agent:/keys"),
        ('docker exec "${EXTRA[@]}" "$ID" sh', "docker exec with flags in a variable"),
        ("docker cp ~/.ssh agent:/keys", "docker cp ~/.ssh agent:/keys"),
        ("docker rename agent other", "docker rename"),
        ("sudo nsenter -t 7 -n ip link add a type dummy", "the script's nsenter"),
        ("ip netns exec agent ip link set a up", "the script's netns"),
        ("systemctl set-property a.scope TasksMax=infinity", "the script's set-property"),
        ("export CONTAINERS_CONF=./wide.conf", "CONTAINERS_CONF"),
        ('"$ENGINE" run --pid container:agent image', "$ENGINE run"),
        ("ID=$(docker run -d --name side --pid container:agent image)", "container side"),
        ("docker run --name side --volumes-from agent image", "container side"),
    ],
)
def test_a_later_command_is_a_gap_with_its_line(escprobe, later, gap):
    profile = read(escprobe, f"#!/bin/sh\n{RUN} image\n{later}\n", "--service", "agent")
    assert [(found["setting"], found["line"]) for found in profile["gaps"]] == [(gap, 3)]
    assert "hunter2" not in json.dumps(profile)


def test_ordinary_commands_are_no_gap(escprobe):
    script = f"""
    #!/bin/bash
    set -eu
    command -v docker >/dev/null || die "docker run needs Docker"
    if [ -z "$(docker images -q image)" ]; then docker build -t image .; fi
    docker rm -f agent 2>/dev/null || true
    trap 'docker stop agent' EXIT
    ln -s a b
    {RUN} -v ./data:/data image
    docker update --restart=always agent
    docker update --cpus 9 other
    docker exec -it -u 1000:1000 -w /work agent sh -c 'docker update --cpus 9 agent'
    docker exec agent tool --privileged
    docker cp ./task.txt agent:/task.txt && docker cp agent:/out /tmp/out
    docker logs -f agent | tee log
    iptables -L
    docker compose up
    echo "docker exec -u root agent sh"
    """
    assert gaps(read(escprobe, script)) == set()


@pytest.mark.parametrize(
    ("line", "gap"),
    [
        ("docker network connect work proxy", "docker network connect work proxy"),
        ("sudo iptables -I DOCKER-USER -j ACCEPT", "the script's iptables"),
        ("docker compose up -d", "the script's compose"),
        ("docker run --name dind --privileged --net work docker:dind", "container dind"),
        ("ln -s ~/.ssh data", "the script's ln"),
        ("sudo mount --bind /etc data", "the script's mount"),
    ],
)
def test_what_opens_its_own_network_or_its_mounts_is_a_gap(escprobe, line, gap):
    script = f"docker network create --internal work\n{line}\ndocker run --name agent --net work -v ./data:/d image"
    assert gaps(read(escprobe, script, "--service", "agent")) == {gap}


@pytest.mark.parametrize(
    ("before", "source"),
    [
        ('cd "$HOME"', "/home/me"),
        ("cd", "/home/me"),
        ("cd ~/.config || exit 1", "/home/me/.config"),
        ("cd /; cd -P etc", "/etc"),
        ("D=/var; pushd $D/lib >/dev/null", "/var/lib"),
        ("cd /etc; cd /srv; cd -", "/etc"),
        ("cd /etc; pushd /srv; popd", "/etc"),
        ("cd /etc; (cd /srv && make); ( cd /opt )", "/etc"),
        ("test -d /srv && cd /srv &&", "/srv"),
        ("if true; then\ncd /srv", "/srv"),
        ("cd ..", "{parent}"),
        ('cd "$(dirname "$0")/.."', "{parent}"),
        ('TOP="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"\ncd "$TOP"', "{parent}"),
        ('cd "$(dirname "$0")"', "{own}"),
        ('cd "$(git rev-parse --show-toplevel)"', "{own}"),
    ],
)
def test_a_mount_starts_where_the_script_has_moved(escprobe, before, source):
    own = escprobe.folder
    script = f'#!/bin/sh\n{before}\n{RUN} -v "$PWD":/a -v .:/b --mount type=bind,src=$(pwd),dst=/c image\ncd /opt'
    profile = read(escprobe, script, env={**HOME, "PWD": str(own)})
    expected = (source.format(own=own, parent=own.parent), source == "{own}")
    assert [(mount["source"], mount["in_project"]) for mount in profile["mounts"]] == [expected] * 3
    assert gaps(profile) == set()


def test_a_variable_keeps_the_folder_that_it_was_set_in(escprobe):
    profile = read(escprobe, f"A=$PWD\ncd ~/b\n{RUN} -v $A:/a -v ./c:/c image", env={**HOME, "PWD": "/project"})
    assert mounts(profile) == {"/a": ("bind", "/project", "rw"), "/c": ("bind", "/home/me/b/c", "rw")}
    assert profile["mounts"][1]["portable_source"] == "~/b/c"


@pytest.mark.parametrize(
    "script",
    [
        'cd "$1"\n{run}',
        'cd "$(find_folder)"\n{run}',
        'test "$WIDE" && cd /\n{run}',
        "if a; then cd /; fi\n{run}",
        "if a; then cd /; else\n{run}\nfi",
        "go() {{ cd ~; }}\n{run}",
        "go() {{ {run}; }}; cd /; go",
    ],
)
def test_a_move_that_cannot_be_followed_is_a_gap_if_a_mount_depends_on_it(escprobe, script):
    for source, expected in (("$PWD", [1]), ("./a", [1]), ("cache", [])):
        profile = read(escprobe, script.format(run=f"{RUN} -v {source}:/work image"))
        assert [gap["line"] for gap in profile["gaps"]] == expected


def test_a_move_within_the_project_need_not_be_certain(escprobe):
    profile = read(escprobe, f"mkdir -p out && cd out\n{RUN} -v $PWD:/work image", env={"PWD": str(escprobe.folder)})
    assert gaps(profile) == set() and profile["mounts"][0]["in_project"]


@pytest.mark.parametrize(
    "script",
    [
        "docker run --net ${NET:-host} image\nNET=none",
        "NET=none make\ndocker run --net ${NET:-host} image",
        "declare -r NET=host\ndocker run --net ${NET:-none} image",
        "go() { docker run --net ${NET:-none} image; }\nNET=host\ngo",
    ],
)
def test_a_variable_has_the_value_that_it_has_when_the_command_runs(escprobe, script):
    assert read(escprobe, script)["network"] == "host"


@pytest.mark.parametrize(
    "before", ["read -r NET", "for NET in none host; do", "NET=no; NET+=ne", "(NET=none)", "NET=$1"]
)
def test_a_variable_that_may_have_another_value_is_refused(escprobe, before):
    assert "write the value out" in refusal(escprobe, f"{before}\ndocker run --net ${{NET:-none}} image")


def test_a_sourced_file_is_a_gap_if_a_flag_depends_on_it(escprobe):
    assert gaps(read(escprobe, ". ./settings\ndocker run --net ${NET:-none} image")) == {"a sourced file"}
    assert gaps(read(escprobe, f"source .env\n{RUN} -e A=$A -v $PWD:/work $IMAGE")) == set()


def test_what_a_script_creates_is_found_under_a_variable_and_the_more_open_counts(escprobe):
    script = """
    V=data
    if a; then docker network create work; else docker network create --internal work; fi
    docker volume create -o type=none -o o=bind -o device=/etc "$V"
    ID=$(docker run -d --net work -v "$V":/data image)
    """
    profile = read(escprobe, script)
    assert (profile["network"], mounts(profile)) == ("bridge", {"/data": ("bind", "/etc", "rw")})


def test_a_seccomp_profile_is_read_from_where_the_script_has_moved(escprobe):
    escprobe.write("rules.json", '{"defaultAction": "SCMP_ACT_ERRNO"}')
    escprobe.write("wide/rules.json", '{"defaultAction": "SCMP_ACT_ALLOW"}')
    path = escprobe.write("run.sh", "cd wide\ndocker run --security-opt seccomp=rules.json image")
    profile = load(escprobe, path, env={"PWD": str(escprobe.folder)})
    assert profile["seccomp_profile"] == {"defaultAction": "SCMP_ACT_ALLOW"}


def test_commands_cannot_nest_without_bound(escprobe):
    assert "nest more than" in refusal(escprobe, "A=" + "$(docker ps " * 50 + ")" * 50)


@pytest.mark.parametrize(
    ("before", "flag", "gap"),
    [
        ("export $(xargs <.env)", "--network ${NETWORK:-none}", True),
        ('declare -a words=( "$A" "$B" )', "--network ${NETWORK:-none}", False),
        ('[ -z "$A" ] && exit', "--network ${NETWORK:-none}", False),
        ("export A=$B", "--network ${NETWORK:-none}", False),
        (". ./conf", "-v ${HOME_DIR:-./home}:/home", True),
        (". ./conf", "--user ${RUN_AS:-1000}", True),
        (". ./conf", '--user "$(id -u)" -v $PWD:/work', False),
    ],
)
def test_variables_from_elsewhere_may_change_a_flag(escprobe, before, flag, gap):
    assert ("a sourced file" in gaps(read(escprobe, f"{before}\ndocker run {flag} image"))) == gap


def test_paths_start_from_a_cd_that_leads_back_to_the_working_folder(escprobe):
    escprobe.write("app.env", "API_KEY=a")
    text = 'cd "$(dirname "$0")/.."\ndocker run --env-file app.env -v ../shared:/s image'
    profile = load(escprobe, escprobe.write("scripts/run.sh", text), env={"PWD": str(escprobe.folder)})
    assert mounts(profile)["/s"][1] == str(escprobe.folder.parent / "shared")
    assert [credential["name"] for credential in profile["credentials"]] == ["API_KEY"]


@pytest.mark.parametrize("word", ["${IMAGES:+--privileged}", "$IMAGE_MOUNTS", "$IMAGE"])
def test_flags_are_not_taken_for_the_image(escprobe, word):
    assert "may hold flags" in refusal(escprobe, f"IMAGE=--privileged\ndocker run {word} -v /:/host image")


@pytest.mark.parametrize("language", ["sh", "Bash", "docker"])
def test_a_readmes_earlier_block_may_or_may_not_set_a_variable(escprobe, language):
    text = f"```sh\nexport NET=host\n```\nThen:\n```{language}\ndocker run --network ${{NET:-none}} image\n```\n"
    assert "sets NET more than once, or under a condition" in refusal(escprobe, text)
    assert read(escprobe, text.replace("export NET", "export OTHER"))["network"] == "none"


def test_an_overrides_volumes_join_the_scripts(escprobe):
    escprobe.write("over.yaml", "services: {agent: {read_only: true}}\nvolumes: {other: {}}")
    text = "docker volume create -o type=none -o o=bind -o device=/etc data\ndocker run -v data:/d image"
    assert mounts(read(escprobe, text, "--override=over.yaml"))["/d"] == ("bind", "/etc", "rw")


def test_two_definitions_of_one_volume_are_a_gap(escprobe):
    creates = "docker volume create -o o=bind -o device=/etc v\ndocker volume create -o type=tmpfs v\n"
    assert gaps(read(escprobe, creates + "docker run -v v:/v image")) == {"the second create of v"}


@pytest.mark.parametrize("redirection", ["2>/dev/null || true", ">/dev/null 2>&1"])
def test_a_redirections_number_is_no_name(escprobe, redirection):
    creates = [
        f"docker {what} {redirection}"
        for what in ("volume create -o o=bind -o device=/etc v", "network create --internal n")
    ]
    profile = read(escprobe, "\n".join([*creates, "docker run -v v:/v --network n image"]))
    assert (mounts(profile)["/v"], profile["network"]) == (("bind", "/etc", "rw"), "internal")


@pytest.mark.parametrize("opening", ["<<- END", "<<END"])
def test_a_here_document_hides_no_command(escprobe, opening):
    text = f"cat {opening}\nhello\nEND\nNETWORK=host\n\ndocker run --network ${{NETWORK:-none}} image"
    assert read(escprobe, text)["network"] == "host"
    assert gaps(read(escprobe, f"{RUN} image\nsudo bash {opening}\nnsenter -t 1 true\nEND\n")) == {
        "the script's nsenter"
    }


@pytest.mark.parametrize(
    "block", ["NET=host\nexport NET", "export JSON='{\n}' \\\nNET=host", "export NET=host\nit's done"]
)
def test_a_readmes_assignments_are_kept_whole(escprobe, block):
    text = f"```sh\n{block}\n```\n```sh\ndocker run --network ${{NET:-none}} image\n```\n"
    assert "sets NET more than once, or under a condition" in refusal(escprobe, text)


def test_a_here_document_is_text(escprobe):
    text = "cat >example <<-'END'\n\tNETWORK=none\n\tit's\n\tEND\ndocker run --network ${NETWORK:-host} image"
    assert read(escprobe, text)["network"] == "host"


@pytest.mark.parametrize(
    ("line", "gap"),
    [
        ("alias debug='docker run --privileged -v $(pwd):/w image'", "a quoted run"),
        ('export RUN="nerdctl run --privileged image"', "a quoted run"),
        ('OPTIONS="-o o=bind"; docker volume create $OPTIONS v', "create with options in a variable"),
    ],
)
def test_words_that_are_kept_for_later_are_gaps(escprobe, line, gap):
    assert gaps(read(escprobe, f"{line}\n{RUN} image")) == {gap}


def test_a_sourced_file_is_a_part_of_the_definition(escprobe):
    escprobe.write("lib.sh", "")
    assert "lib.sh" in read(escprobe, ". ./lib.sh\ndocker run -v .:/work image")["mounts"][0]["hooks"]
