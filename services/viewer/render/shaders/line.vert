// A straight piece of ink with round ends, in the window's pixels. With no length it is a dot.
layout(location = 0) in vec2 corner;
layout(location = 1) in vec4 ends;
layout(location = 2) in float radius_pixels;
layout(location = 3) in vec4 paint;
uniform vec2 window;
out vec2 offset;
flat out vec2 extent;
flat out vec4 tint;

void main() {
    vec2 span = ends.zw - ends.xy;
    vec2 along = length(span) > 1e-4 ? normalize(span) : vec2(1.0, 0.0);
    extent = vec2(length(span) / 2.0, radius_pixels);
    offset = corner * (vec2(extent.x, 0.0) + radius_pixels + 0.5);
    tint = paint;
    vec2 pixel = ends.xy + span / 2.0 + along * offset.x + vec2(-along.y, along.x) * offset.y;
    gl_Position = vec4((pixel / window * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
