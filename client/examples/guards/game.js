// The player's side of the game. The server itself serves the client, so there is no build step.

const { server, world, token } = await (await fetch("/join")).json();
const { AvatarControls, Client, Viewport } = await import(`${server}/orrery.js`);

const client = new Client(server, { token });
const view = { region: { sphere: { radius: 40 } }, followAvatar: true };
const replica = await client.subscribe({ world, view, encoding: "predicted" });

const viewport = new Viewport(document.querySelector("canvas"), client);
viewport.replica = replica;
new AvatarControls(viewport, replica);
await replica.avatar.sendMessage("ready");

addEventListener("keydown", ({ code, repeat }) => {
  // The picture runs a little behind the server, so the swing says which moment it was aimed at.
  if (code === "Space" && !repeat)
    replica.avatar.sendMessage("swing", { time: replica.displayTime() });
});

const news = document.querySelector("output");
replica.on("message", ({ name, data }) => {
  if (name === "miss") news.value = "You hit nothing.";
  if (name === "hit")
    news.value = `${data.guard} ${data.health ? `has ${data.health} left` : "falls"}.`;
});
