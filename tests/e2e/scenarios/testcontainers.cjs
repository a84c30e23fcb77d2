// Run in a project by libraries.py. Prints the ID of a container that it leaves to Ryuk.
const assert = require("node:assert/strict");
const { GenericContainer, Network, Wait } = require("testcontainers");

const image = process.argv[2];
const serve = (folder) => ["sh", "-c", `trap exit TERM; httpd -h ${folder}; echo ready; sleep 3600 & wait`];

async function get(container, path) {
  const response = await fetch(`http://${container.getHost()}:${container.getMappedPort(80)}${path}`);
  return response.text();
}

async function main() {
  const web = await new GenericContainer(image)
    .withCommand(serve("/www"))
    .withEnvironment({ MODE: "test" })
    .withExposedPorts(80)
    .withCopyContentToContainer([{ content: "copied in", target: "/www/index.html" }])
    .withCopyDirectoriesToContainer([{ source: "site", target: "/www/site" }])
    .withWaitStrategy(
      Wait.forAll([Wait.forListeningPorts(), Wait.forLogMessage("ready"), Wait.forHttp("/", 80)]),
    )
    .start();
  assert.equal(await get(web, "/"), "copied in");
  assert.equal(await get(web, "/site/page"), "from a folder");
  const { stdout, exitCode } = await web.exec(["sh", "-c", "echo $MODE; exit 3"]);
  assert.deepEqual([stdout.trim(), exitCode], ["test", 3]);
  assert.match(web.getIpAddress(web.getNetworkNames()[0]), /^\d+\./);
  await web.stop();

  const network = await new Network().start();
  const built = await GenericContainer.fromDockerfile("image").build();
  const left = await built
    .withCommand(serve("/"))
    .withNetwork(network)
    .withNetworkAliases("server")
    .withBindMounts([{ source: process.cwd(), target: "/src", mode: "ro" }])
    .withTmpFs({ "/run": "rw,noexec,nosuid,size=1m" })
    .withWaitStrategy(Wait.forSuccessfulCommand("wget -qO- server/built"))
    .start();
  assert.equal((await left.exec(["cat", "/src/site/page"])).stdout, "from a folder");
  console.log(left.getId());
}

main().then(
  () => process.exit(0),
  (error) => {
    console.error(error);
    process.exit(1);
  },
);
