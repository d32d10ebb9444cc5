const double time = replica.DisplayTime();
replica.Read([&](const client::Mirror& view) {
  for (const client::SeenEntity& seen : view.entities()) {
    Draw(seen.description().model(), view.TransformAt(seen, time), view.PoseAt(seen, time));
  }
});
