// A piece of shadow that lies on the ground.
layout(location = 0) in vec3 point;

void main() {
    gl_Position = lifted(point, 0.25);
}
