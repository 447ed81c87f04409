// A model that faces +x, placed, turned and set walking for each agent.
layout(location = 0) in vec3 point;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 paint;
layout(location = 3) in vec2 part;    // how much it takes the agent's colour; how far it swings
layout(location = 4) in vec4 stand;   // x, y, z, scale
layout(location = 5) in vec3 pose;    // the heading's cosine and sine; the stride, -1 to 1
layout(location = 6) in vec3 dye;
out vec3 shade;

const float BOB = 0.05;

vec3 turned(vec3 v) {
    return vec3(v.x * pose.x - v.y * pose.y, v.x * pose.y + v.y * pose.x, v.z);
}

void main() {
    vec3 moved = point + vec3(part.y * pose.z, 0.0, BOB * abs(pose.z) / stand.w);
    float light = 0.66 + 0.5 * max(dot(turned(normal), sun), -0.2);
    shade = mix(paint, dye, part.x) * light;
    gl_Position = clip * vec4(stand.xyz + turned(moved) * stand.w, 1.0);
}
