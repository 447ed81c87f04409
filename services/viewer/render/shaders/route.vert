// A ribbon along a route, never thinner than a few pixels.
layout(location = 0) in vec3 point;
layout(location = 1) in vec3 across;  // the unit vector to the ribbon's side, and which side
layout(location = 2) in vec3 along;   // cells from the start, points from the start, the route
uniform sampler2D routes;             // a row for each: points walked, strength, colour
out vec2 place;
out float strength;
flat out vec3 body;
flat out float soft;

const float HALF_WIDTH = 0.3, LEAST_HALF_WIDTH_PIXELS = 2.5, FADE_POINTS = 5.0, WALKED = 0.18;

float fact(int column) {
    return texelFetch(routes, ivec2(column, int(along.z)), 0).r;
}

void main() {
    float pixel = cells_per_pixel * distance(eye, point);
    float half_width = max(HALF_WIDTH, LEAST_HALF_WIDTH_PIXELS * pixel);
    place = vec2(along.x, across.z);
    strength = fact(1) * clamp(1.0 + (along.y - fact(0)) / FADE_POINTS, WALKED, 1.0);
    body = vec3(fact(2), fact(3), fact(4));
    soft = 1.3 * pixel / half_width;
    vec3 edge = point + vec3(across.xy * across.z * half_width, 0.0);
    gl_Position = lifted(edge, 0.5 + 4.0 * pixel);
}
