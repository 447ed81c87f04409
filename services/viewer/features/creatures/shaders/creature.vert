// A body that faces +x. Each part turns about its own pivot, and then the whole about the hips.
layout(location = 0) in vec3 point;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 paint;   // and how much it takes the agent's colour
layout(location = 3) in vec4 joint;   // the pivot, and the number of the joint
layout(location = 4) in vec4 stand;   // x, y, z, scale
layout(location = 5) in vec4 dye;     // and how light its coat is
layout(location = 6) in vec4 trunk;   // heading, pitch, lift, shift
layout(location = 7) in vec4 limbs;   // pitch of the hind legs, and of the forelegs or arms
layout(location = 8) in vec4 others;  // the head's pitch, the tail's yaw, the wings' roll and span
uniform vec3 hips;
out vec3 shade;

const int HEAD = 4, TAIL = 5, WING = 6;  // the limbs come first, and the trunk last

vec2 turned(vec2 v, float angle) {
    return cos(angle) * v + sin(angle) * vec2(-v.y, v.x);
}

vec3 bent(vec3 v, int number) {
    if (number <= HEAD) v.xz = turned(v.xz, number == HEAD ? others.x : limbs[number]);
    if (number == TAIL) v.xy = turned(v.xy, others.y);
    if (number == WING) v.yz = turned(v.yz, others.z * sign(joint.y));
    return v;
}

void main() {
    int number = int(joint.w);
    vec3 moved = bent(point - joint.xyz, number) * (number == WING ? others.w : 1.0);
    vec3 facing = bent(normal, number);
    moved += joint.xyz - hips;
    moved.xz = turned(moved.xz, trunk.y);
    moved += hips + vec3(trunk.w, 0.0, trunk.z);
    moved.xy = turned(moved.xy, trunk.x);
    facing.xz = turned(facing.xz, trunk.y);
    facing.xy = turned(facing.xy, trunk.x);
    shade = mix(paint.rgb * dye.a, dye.rgb, paint.a) * (0.66 + 0.5 * max(dot(facing, sun), -0.2));
    gl_Position = clip * vec4(stand.xyz + moved * stand.w, 1.0);
}
