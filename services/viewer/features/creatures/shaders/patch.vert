// A see-through quadrilateral on the ground, from its four corners.
layout(location = 0) in vec2 corner;
layout(location = 1) in vec3 first;
layout(location = 2) in vec3 second;
layout(location = 3) in vec3 third;
layout(location = 4) in vec3 fourth;
layout(location = 5) in vec4 paint;
flat out vec4 tint;

void main() {
    vec2 share = corner * 0.5 + 0.5;
    tint = paint;
    gl_Position = lifted(mix(mix(first, second, share.x), mix(third, fourth, share.x), share.y), 0.6);
}
