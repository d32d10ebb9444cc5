#include "sim/rules/move_limiter.h"

#include <absl/strings/str_cat.h>

#include <array>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "tests/sim/world/world_fixture.h"

namespace orrery {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Ada may go 4 m/s, so she can save up 2 m. She holds a sword.
class Rules : public WorldTest {
 protected:
  Rules() {
    Do({Spawn{.name = "ada", .model = "arm", .transient = true},
        Spawn{.name = "sword", .model = "arm", .parent = "ada", .transform = {kY}}});
    SetMaxSpeed(4);
  }

  void SetMaxSpeed(double speed) {
    limiter_.emplace(world_, EntityOf("ada").id, speed, kMaxSavedSeconds);
  }

  // A slope that rises by `grade` along x, up to a wall at x = 1.5.
  void AddGround(double grade = 0) {
    walk_ = [grade](const glm::dvec3& from, const glm::dvec3& to) {
      const glm::dvec3 end = to.x > 1.5 ? glm::mix(from, to, (1.5 - from.x) / (to.x - from.x)) : to;
      return glm::dvec3(end.x, end.x * grade, end.z);
    };
  }

  absl::Status TrySend(const std::vector<Command>& commands) {
    limiter_->SaveUp(world_);
    ORRERY_ASSIGN_OR_RETURN(sent_, limiter_->Limit(world_, commands, walk_));
    ORRERY_RETURN_IF_ERROR(Try(sent_.commands));
    limiter_->Commit(world_, sent_);
    return absl::OkStatus();
  }

  // Gives the cuts, as "0 speed".
  std::vector<std::string> Send(const std::vector<Command>& commands) {
    constexpr std::array kReasons = {" speed", " ground", " motions"};
    EXPECT_OK(TrySend(commands));
    std::vector<std::string> cuts;
    cuts.reserve(sent_.cuts.size());
    for (const Cut& cut : sent_.cuts) {
      cuts.push_back(absl::StrCat(cut.command, kReasons[static_cast<size_t>(cut.reason)]));
    }
    return cuts;
  }

  static SetTransform JumpTo(const glm::dvec3& position) { return {"ada", {position}}; }

  std::optional<MoveLimiter> limiter_;
  GroundWalk walk_;
  LimitedBatch sent_;
};

TEST_F(Rules, AJumpSpendsWhatWasSavedWhileStanding) {
  EXPECT_THAT(Send({JumpTo(1.5 * kX)}), IsEmpty());
  EXPECT_THAT(Send({JumpTo(1.75 * kX), JumpTo(100.0 * kX), JumpTo(200.0 * kX)}),
              ElementsAre("1 speed", "2 speed"));
  EXPECT_THAT(*sent_.cuts[0].position, IsAt(2, 0, 0));
  EXPECT_THAT(PositionOf("ada"), IsAt(2, 0, 0));

  Wait(0.2);
  Send({JumpTo(100.0 * kX)});
  EXPECT_THAT(PositionOf("ada"), IsAt(2.8, 0, 0));
  Wait(60);
  Send({JumpTo(100.0 * kX)});
  EXPECT_THAT(PositionOf("ada"), IsAt(4.8, 0, 0)) << "Only half a second is saved.";
}

TEST_F(Rules, AClientThatKeepsToItsSpeedIsNeverCut) {
  for (int step = 1; step <= 50; ++step) {
    Wait(0.1);
    ASSERT_THAT(Send({JumpTo(0.4 * step * kZ)}), IsEmpty()) << step;
  }
  for (int step = 51; step <= 100; ++step) {
    ASSERT_THAT(Send({SetTransform{"ada", {0.4 * step * kZ}, 0.1}}), IsEmpty()) << step;
    Wait(0.1);
  }
  EXPECT_THAT(PositionOf("ada"), IsAt(0, 0, 40, 1e-6));
}

TEST_F(Rules, NothingIsSavedWhileWalkingButTurningIsFree) {
  Send({JumpTo(2.0 * kX), MoveTo{"ada", 6.0 * kX, 4}});
  Wait(1.1);
  Send({JumpTo(100.0 * kX), SetMotions{"ada", Motions({Spin{kY, 90}})}});
  EXPECT_THAT(PositionOf("ada"), IsAt(6.4, 0, 0));
  Wait(0.2);
  Send({JumpTo(100.0 * kX)});
  EXPECT_THAT(PositionOf("ada"), IsAt(7.2, 0, 0));
}

TEST_F(Rules, MovesThatTakeTimeAreSlowedAndDoNotAddUp) {
  const std::array<glm::dvec3, 2> points = {glm::dvec3(0), 900.0 * kX};
  const std::vector<Command> moves = {
      MoveTo{"ada", 900.0 * kX, 50}, SetMotions{"ada", Motions({Linear{50.0 * kX}})},
      SetTransform{"ada", {900.0 * kX}, 1},
      SetMotions{"ada", Motions({Path::Through(points, 50, LoopMode::kOnce)})},
      SetTransform{"ada", {900.0 * kX}, 1}};
  double x = 0;
  for (const Command& move : moves) {
    EXPECT_THAT(Send({move}), ElementsAre("0 speed")) << x;
    Wait(1);
    EXPECT_THAT(PositionOf("ada"), IsAt(x += 4, 0, 0));
  }
}

TEST_F(Rules, MotionsThatAreNoWayToWalkAreLeftOut) {
  EXPECT_THAT(
      Send({SetMotions{"ada", Motions({Oscillate{kX, 50}, Spin{kY, 360, 50.0 * kX},
                                       Linear{3.0 * kZ}, Linear{3.0 * kZ}, Spin{kY, 90}})}}),
      ElementsAre("0 motions"));
  Wait(1);
  EXPECT_THAT(PositionOf("ada"), IsAt(0, 0, 3));
  EXPECT_THAT(TransformOf("ada").rotation, TurnsLike(Turned(90, kY), 1e-6));
}

TEST_F(Rules, AJumpKeepsToTheGroundAndPaysForTheSlope) {
  AddGround(0.75);
  EXPECT_THAT(Send({JumpTo({0.4, 0.3, 0})}), IsEmpty());
  EXPECT_THAT(Send({JumpTo({0.4, 9, 0})}), ElementsAre("0 ground"));
  EXPECT_THAT(PositionOf("ada"), IsAt(0.4, 0.3, 0));
  EXPECT_THAT(Send({JumpTo({-1, -0.75, 0})}), ElementsAre("0 speed"));
  EXPECT_THAT(PositionOf("ada"), IsAt(-0.8, -0.6, 0, 0.01));
  Wait(1);
  Send({JumpTo({0.4, 0.3, 0})});
  Wait(1);
  EXPECT_THAT(Send({JumpTo({2, 1.5, 0})}), ElementsAre("0 ground"));
  EXPECT_THAT(PositionOf("ada"), IsAt(1.5, 1.125, 0));
}

TEST_F(Rules, OnTheGroundEveryMoveThatTakesTimeIsAnAgents) {
  AddGround();
  const Agent* agent = nullptr;
  const auto send = [&](const Command& command) {
    std::vector<std::string> cuts = Send({command});
    agent = &*EntityOf("ada").agent;
    return cuts;
  };
  EXPECT_THAT(send(MoveTo{"ada", 9.0 * kX, 50}), ElementsAre("0 speed", "0 ground"));
  EXPECT_THAT(agent->position, IsAt(1.5, 0, 0));
  EXPECT_EQ(agent->speed, 4);
  EXPECT_THAT(send(SetTransform{"ada", {6.0 * kZ}, 2}), IsEmpty());
  EXPECT_EQ(agent->speed, 3);
  EXPECT_THAT(send(SetMotions{"ada", Motions({Linear{{0, 7, 50}}})}),
              ElementsAre("0 ground", "0 speed"));
  EXPECT_THAT(agent->velocity, IsAt(0, 0, 4));
  EXPECT_THAT(send(Steer{"ada", {30, 0, 40}}), ElementsAre("0 speed"));
  EXPECT_THAT(agent->velocity, IsAt(2.4, 0, 3.2));
  EXPECT_THAT(send(Navigate{.entity = "ada", .position = kZ, .speed = 9}), ElementsAre("0 speed"));
  EXPECT_EQ(agent->speed, 4);
  const std::array<glm::dvec3, 3> points = {kX, 2.0 * kX, kZ};
  EXPECT_THAT(send(SetMotions{"ada", Motions({Path::Through(points, 2)})}),
              ElementsAre("0 motions"));
  EXPECT_EQ(agent->task, Agent::Task::kPatrol);
}

TEST_F(Rules, OnTheGroundAGlideByARoundingErrorIsAStop) {
  AddGround();
  EXPECT_THAT(Send({SetTransform{"ada", {1e-8 * kX}, 0.1}}), IsEmpty());
  EXPECT_THAT(PositionOf("ada"), IsAt(0, 0, 0));
}

TEST_F(Rules, WhatTheAvatarHoldsMayTurnButNotMove) {
  const auto forbidden = FailsWith("COMMAND_FORBIDDEN", "commands[0].");
  const NodePatch long_arm{.node = "hand", .position = 100.0 * kX};
  for (const Command& command : std::vector<Command>{
           SetTransform{"sword", {9.0 * kY}}, Bulk<SetTransform>{{{"sword", {9.0 * kY}}}},
           MoveTo{"sword", 9.0 * kY}, SetMotions{"sword", Motions({Linear{kX}})},
           Steer{"sword", kX}, Navigate{.entity = "sword", .position = kX},
           SetParent{.entity = "sword"}, Animate{"ada", {long_arm}},
           Bulk<SetNode>{{{"ada", long_arm}}},
           Animate{"ada", {NodePatch{.node = "hand", .scale = glm::dvec3(9)}}},
           Animate{"ada", {AnimationPatch{.root_motion = RootMotion::kMovesEntity}}}}) {
    EXPECT_THAT(TrySend({command}), forbidden) << command.index();
  }
  EXPECT_THAT(Send({SetTransform{"sword", {kY, Turned(90, kZ)}},
                    Animate{"ada", {AnimationPatch{.clip = "bend"}}}}),
              IsEmpty());
  EXPECT_THAT(TransformOf("sword").rotation, TurnsLike(Turned(90, kZ), 1e-6));
}

TEST_F(Rules, ACarriedAvatarCannotWalkAndABackendIsNotLimited) {
  Do({Spawn{.name = "cart", .transform = {50.0 * kX}}, SetParent{"ada", "cart"}});
  EXPECT_THAT(TrySend({JumpTo(kX)}), FailsWith("NOT_A_ROOT", "put down"));
  Do({SetParent{.entity = "ada", .keep_world = true}});
  EXPECT_THAT(Send({JumpTo(51.0 * kX)}), IsEmpty());
}

TEST_F(Rules, AFailedBatchSpendsNothing) {
  EXPECT_THAT(TrySend({JumpTo(2.0 * kX), Animate{"ada", {AnimationPatch{.clip = "absent"}}}}),
              FailsWith("CLIP_NOT_FOUND", "commands[1].animate"));
  EXPECT_THAT(TrySend({JumpTo(glm::dvec3(std::numeric_limits<double>::quiet_NaN()))}),
              FailsWith("INVALID_NUMBER", "position"));
  EXPECT_THAT(TrySend(std::vector<Command>(257, JumpTo(kX))), FailsWith("BATCH_TOO_LARGE", "256"));
  EXPECT_THAT(Send({JumpTo(2.0 * kX)}), IsEmpty());
}

TEST_F(Rules, TheSpeedMayBeZeroOrUnlimited) {
  SetMaxSpeed(0);
  EXPECT_EQ(
      Send({JumpTo(kX), MoveTo{"ada", kX}, SetTransform{"ada", {kX}, 1}, Steer{"ada", kX},
            Navigate{.entity = "ada", .position = kX}, SetMotions{"ada", Motions({Linear{kX}})}})
          .size(),
      6);
  Wait(1);
  EXPECT_THAT(PositionOf("ada"), IsAt(0, 0, 0));

  SetMaxSpeed(std::numeric_limits<double>::infinity());
  AddGround();
  EXPECT_THAT(Send({JumpTo(-90.0 * kX), JumpTo(9.0 * kX)}), ElementsAre("1 ground"));
  EXPECT_THAT(PositionOf("ada"), IsAt(1.5, 0, 0));
}

}  // namespace
}  // namespace orrery
