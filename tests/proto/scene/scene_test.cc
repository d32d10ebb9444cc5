#include "proto/scene/scene.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "proto/fields/json.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

constexpr char kYaml[] = R"(# A café.
world: {name: town, tickHz: 20}
models:
  arm: parts/arm.glb
commands:
  - spawn:
      name: Café
      model: arm
      transform:
        position: [1, 2.5, -3]
        scale: 2
      animation: bend
      tint: "#ff0000"
      tags: [no, 007]
      ifExists: keep
)";

constexpr char kJson[] = R"({
  "world": {"name": "town", "tick_hz": 20},
  "models": [{"name": "arm", "path": "parts/arm.glb"}],
  "commands": [{"spawn": {
    "name": "Café", "model": "arm",
    "transform": {"position": {"x": 1, "y": 2.5, "z": -3}, "scale": {"x": 2, "y": 2, "z": 2}},
    "animation": {"clip": "bend"}, "tint": {"r": 1}, "tags": ["no", "007"],
    "ifExists": "IF_EXISTS_KEEP"
  }}]
}
)";

// All that the scene stands for, or its error.
std::string Meaning(std::string_view bytes) {
  const absl::StatusOr<Scene> scene = ParseScene(bytes, "scenes/s.yaml");
  if (!scene.ok()) return scene.status().ToString();
  std::string text = fields::ToJson(scene->world) + fields::ToJson(scene->apply);
  for (const Scene::Model& model : scene->models) {
    text += fields::ToJson(model.header) + model.path.string();
  }
  return text;
}

std::string Edited(std::string_view text, const char* from, const char* to) {
  return absl::StrReplaceAll(std::string(text), {{from, to}});
}

std::string Utf16(std::string_view latin1, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : latin1) bytes += big_endian ? std::string{0, c} : std::string{c, 0};
  return bytes;
}

v1::Spawn SpawnOf(const std::string& yaml, int index = 0) {
  return ParseScene(yaml, "s.yaml").value().apply.commands(index).spawn();
}

TEST(SceneTest, ShortYamlMeansTheSameAsProtobufsJson) {
  ASSERT_OK_AND_ASSIGN(const Scene scene, ParseScene(kYaml, "scenes/s.yaml"));
  EXPECT_EQ(scene.world.tick_hz(), 20);
  EXPECT_EQ(scene.models.at(0).path, "scenes/parts/arm.glb");
  EXPECT_EQ(scene.apply.commands(0).spawn().name(), "Café");
  EXPECT_EQ(scene.apply.commands(0).spawn().transform().position().y(), 2.5);
  EXPECT_EQ(Meaning(kYaml), Meaning(kJson));
}

TEST(SceneTest, ReadsAFileHoweverItWasSaved) {
  const std::string meaning = Meaning(kYaml);
  for (const std::string text : {kYaml, kJson}) {
    const std::string latin1 = Edited(text, "é", "\xE9");
    for (const std::string& saved :
         {"\xEF\xBB\xBF" + text, latin1, Utf16(latin1, false), Utf16(latin1, true),
          Edited(text, "\n", "\r\n"), Edited(text, "\n", "\r"), Edited(text, "\n", " \t\n\n"),
          Edited(text, "parts/", text == kYaml ? "parts\\" : "parts\\\\"), "\n\n" + text,
          text.substr(0, text.size() - 1)}) {
      EXPECT_EQ(Meaning(saved), meaning) << saved;
    }
  }
  EXPECT_EQ(Meaning("%YAML 1.2\n---\n" + std::string(kYaml) + "...\n"), meaning);
  EXPECT_EQ(Meaning("// A town.\n" + Edited(kJson, "  ", "\t")), meaning);
  EXPECT_EQ(Meaning(Edited(kJson, R"("world")", R"("$schema": "scene.json", "world")")), meaning);
  EXPECT_EQ(Meaning("$schema: scene.json\n" + std::string(kYaml)), meaning);
  EXPECT_EQ(Meaning(Edited(kJson, "}}]", "}},]")), meaning);
  EXPECT_EQ(Meaning(Edited(kJson, "é", "\\u00e9")), meaning);
}

TEST(SceneTest, NamesTheWorldAndModelsAfterTheirFiles) {
  ASSERT_OK_AND_ASSIGN(const Scene scene, ParseScene("models: [Old Mill (2).glb]", "My Farm.yml"));
  EXPECT_EQ(scene.world.name(), "My-Farm");
  EXPECT_EQ(scene.models.at(0).header.name(), "Old-Mill-2");
  EXPECT_EQ(NameAfterFile("._fox.glb"), "_fox");
}

TEST(SceneTest, ExpandsAnchorsAndMergeKeys) {
  const v1::Spawn second = SpawnOf(R"(commands:
  - spawn: &tree {name: a, model: oak, tags: tree}
  - spawn: {<<: *tree, name: b})",
                                   1);
  EXPECT_EQ(second.name() + second.model() + second.tags(0), "boaktree");
}

TEST(SceneTest, ReadsATurnAsAnAxisAndDegrees) {
  const v1::Quat q =
      SpawnOf("commands: {spawn: {transform: {rotation: {axis: [0, 2, 0], degrees: 90}}}}")
          .transform()
          .rotation();
  EXPECT_THAT(glm::dquat(q.w(), q.x(), q.y(), q.z()) * glm::dvec3(0, 0, 1),
              IsNear(glm::dvec3(1, 0, 0), 1e-12));
}

TEST(SceneTest, KeepsAttributesThatOnlyLookLikeNumbersAsText) {
  const v1::Spawn spawn =
      SpawnOf("commands: {spawn: {attributes: {n: 1.5, on: true, zip: 01234, q: '7', no: no}}}");
  EXPECT_EQ(spawn.attributes().at("n").number_value(), 1.5);
  EXPECT_TRUE(spawn.attributes().at("on").bool_value());
  EXPECT_EQ(spawn.attributes().at("zip").string_value(), "01234");
  EXPECT_EQ(spawn.attributes().at("q").string_value(), "7");
  EXPECT_EQ(spawn.attributes().at("no").string_value(), "no");
}

TEST(SceneTest, ErrorsGiveFileLineAndField) {
  const struct {
    const char *text, *from, *to, *reason, *message;
  } mistakes[] = {
      {kYaml, "position", "positon", "UNKNOWN_FIELD",
       "s.yaml:10: commands[0].spawn.transform: there is no field \"positon\""},
      {kYaml, "2.5", "2,5", "BAD_VALUE", "s.yaml:10: commands[0].spawn.transform.position: "},
      {kYaml, "2.5", "n/a", "BAD_VALUE", "expected three numbers x,y,z, not \"n/a\""},
      {kYaml, "\"#ff0000\"", "#ff0000", "BAD_VALUE", "s.yaml:13: commands[0].spawn.tint: "},
      {kYaml, "keep", "skip", "BAD_VALUE", "s.yaml:15: commands[0].spawn.ifExists: expected one"},
      {kYaml, "20", "fast", "BAD_VALUE", "s.yaml:2: world.tickHz: expected a finite number"},
      {kYaml, "model:", "name:", "DUPLICATE_FIELD", "s.yaml:8: commands[0].spawn: \"name\""},
      {kYaml, "commands", "entities", "UNKNOWN_FIELD", "s.yaml:5: there is no field \"entities\""},
      {kYaml, "parts/arm.glb", "", "BAD_VALUE", "s.yaml:4: models[0]: give the `path`"},
      {kYaml, "  arm:", "\tarm:", "BAD_YAML", "s.yaml:4: a tab"},
      {kYaml, "  arm:", "\u00a0 arm:", "BAD_YAML", "s.yaml:4: this line has a no-break space"},
      {kYaml, "scale: ", "scale:\u00a0", "BAD_YAML", "s.yaml:11: this line has a no-break space"},
      {kYaml, "# A", "```yaml\n# A", "BAD_YAML", "s.yaml:1: this line is Markdown's code fence"},
      {kYaml, "bend", "bend: fast", "BAD_YAML", "s.yaml:12: "},
      {kYaml, "commands:", "---\ncommands:", "BAD_YAML", "s.yaml:6: a second document"},
      {kJson, "\"y\": 2.5", "\"y\": []", "BAD_VALUE",
       "s.yaml:6: commands[0].spawn.transform.position.y: "},
      {kJson, "\"arm\",\n", "\"arm\"\n", "BAD_JSON", "s.yaml:6: "},
      {"", "", "", "BAD_VALUE", "s.yaml:1: expected a scene"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(ParseScene(Edited(mistake.text, mistake.from, mistake.to), "s.yaml"),
                FailsWith(mistake.reason, mistake.message));
  }
  EXPECT_THAT(ReadScene("absent.yaml"), FailsWith("FILE_NOT_FOUND", "absent.yaml: "));
  EXPECT_THAT(ReadScene("tests"), FailsWith("FILE_NOT_FOUND", "directory"));
}

TEST(SceneTest, RefusesAliasesThatExpandWithoutBound) {
  std::string text = "a0: &a0 " + std::string(100'000, 'x') + "\n";
  for (int i = 1; i < 30; ++i) {
    absl::StrAppendFormat(&text, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
  }
  EXPECT_THAT(ParseScene(text, "s.yaml"), FailsWith("BAD_YAML", "more than"));
  EXPECT_THAT(ParseScene("a: &a [*a]", "s.yaml"), FailsWith("BAD_YAML", "inside its anchor"));
}

TEST(SceneTest, EveryTruncationIsReadOrRefusedWithALine) {
  for (const std::string_view text : {kYaml, kJson}) {
    for (size_t size = 0; size < text.size(); ++size) {
      const absl::Status status = ParseScene(text.substr(0, size), "s.yaml").status();
      if (status.ok()) continue;
      EXPECT_THAT(std::string(status.message()), testing::ContainsRegex("^s.yaml:[1-9][0-9]*: "));
    }
  }
}

}  // namespace
}  // namespace orrery
