// Things that stand still, lit when they were built.
layout(location = 0) in vec3 point;
layout(location = 1) in vec3 paint;
out vec3 shade;

void main() {
    shade = paint;
    gl_Position = clip * vec4(point, 1.0);
}
