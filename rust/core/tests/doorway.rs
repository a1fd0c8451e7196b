//! Where a player comes out of a door that keeps motion, and when it has fallen back through.

use checkpoints_core::Point;
use checkpoints_core::doorway::{Bounds, Crossing};

const RIGHT: Point = [200.0, 0.0];
const UP: Point = [0.0, -400.0];

fn wall_door(center: Point, half_height: f32) -> Bounds {
    Bounds { center, half_size: [8.0, half_height] }
}

fn floor_door(center: Point) -> Bounds {
    Bounds { center, half_size: [64.0, 8.0] }
}

/// A player of 16 by 32 pixels goes into `door`, with its middle at `center`.
fn crossing(door: Bounds, center: Point, direction: Point) -> Crossing {
    Crossing { door: Some(door), player: Bounds { center, half_size: [8.0, 16.0] }, direction }
}

#[test]
fn the_offset_along_the_door_carries_over() {
    let center = [990.0, 130.0];
    let crossing = crossing(wall_door([1000.0, 100.0], 64.0), center, RIGHT);
    let arrival = wall_door([0.0, 500.0], 64.0);
    assert_eq!(crossing.place_at(arrival, [24.0, 550.0], center), [24.0, 530.0]);
}

#[test]
fn a_position_at_the_feet_stays_at_the_feet() {
    let crossing = crossing(wall_door([1000.0, 100.0], 64.0), [990.0, 130.0], RIGHT);
    let arrival = wall_door([0.0, 500.0], 64.0);
    assert_eq!(crossing.place_at(arrival, [24.0, 550.0], [990.0, 146.0]), [24.0, 546.0]);
}

#[test]
fn the_player_comes_out_within_a_narrower_door() {
    let departure = wall_door([0.0, 0.0], 100.0);
    let arrival = wall_door([0.0, 0.0], 40.0);
    for (offset, expected) in [(80.0, 24.0), (-80.0, -24.0), (10.0, 10.0)] {
        let center = [0.0, offset];
        let place = crossing(departure, center, RIGHT).place_at(arrival, [24.0, 0.0], center);
        assert_eq!(place, [24.0, expected]);
    }
}

#[test]
fn the_player_comes_out_in_the_middle_of_a_door_that_is_smaller_than_itself() {
    let center = [0.0, 80.0];
    let crossing = crossing(wall_door([0.0, 0.0], 100.0), center, RIGHT);
    assert_eq!(crossing.place_at(wall_door([0.0, 7.0], 12.0), [24.0, 0.0], center), [24.0, 7.0]);
}

#[test]
fn with_no_offset_in_common_the_player_comes_out_at_the_spawn_position() {
    let center = [0.0, 30.0];
    let spawn = [5.0, 6.0];
    let from_wall = crossing(wall_door([0.0, 0.0], 64.0), center, RIGHT);
    assert_eq!(from_wall.place_at(floor_door([0.0, 0.0]), spawn, center), spawn);

    let from_code = Crossing { door: None, ..from_wall };
    assert_eq!(from_code.place_at(wall_door([0.0, 0.0], 64.0), spawn, center), spawn);
}

#[test]
fn a_square_door_lies_across_the_players_way() {
    let square = Bounds { center: [0.0, 0.0], half_size: [32.0, 32.0] };
    let center = [10.0, 20.0];
    assert_eq!(crossing(square, center, RIGHT).place_at(square, [1.0, 2.0], center), [1.0, 20.0]);
    assert_eq!(crossing(square, center, UP).place_at(square, [1.0, 2.0], center), [10.0, 2.0]);
}

#[test]
fn a_player_who_has_jumped_in_is_out_again_once_it_is_below_the_door() {
    let door = floor_door([0.0, 600.0]);
    let way_back = crossing(door, [0.0, 0.0], UP).way_back(door, [0.0, 590.0]).unwrap();
    for y in [500.0, 590.0, 608.0] {
        assert!(!way_back.is_taken(door, [0.0, y]), "at {y}");
    }
    assert!(way_back.is_taken(door, [0.0, 609.0]));
}

#[test]
fn a_player_who_is_put_down_beyond_the_door_is_not_out_until_it_goes_further() {
    let door = floor_door([0.0, 600.0]);
    let way_back = crossing(door, [0.0, 0.0], UP).way_back(door, [0.0, 620.0]).unwrap();
    assert!(!way_back.is_taken(door, [0.0, 620.0]));
    assert!(way_back.is_taken(door, [0.0, 622.0]));
}

#[test]
fn the_way_back_follows_a_door_that_moves() {
    let door = floor_door([0.0, 600.0]);
    let way_back = crossing(door, [0.0, 0.0], UP).way_back(door, [0.0, 590.0]).unwrap();
    assert!(!way_back.is_taken(floor_door([0.0, 700.0]), [0.0, 690.0]));
}

#[test]
fn there_is_no_way_back_for_a_player_who_did_not_move_across_the_door() {
    let door = floor_door([0.0, 600.0]);
    for direction in [RIGHT, [0.0, 0.0], [0.0, f32::NAN]] {
        assert_eq!(crossing(door, [0.0, 0.0], direction).way_back(door, [0.0, 590.0]), None);
    }
}
