in vec2 place;
in float strength;
flat in vec3 body;
flat in float soft;
uniform float seconds;
uniform vec3 edge_colour;
out vec4 colour;

const float CHEVRON_CELLS = 1.6;

void main() {
    float side = abs(place.y);
    float phase = fract((place.x + side * 0.36) / CHEVRON_CELLS - seconds * 0.9);
    float chevron = cover(0.07 - abs(phase - 0.5), soft * 0.2) * 0.6;
    float edge = cover(side - 0.68, soft) * 0.7;
    float alpha = strength * clamp((1.0 - side) / soft, 0.0, 1.0);
    colour = vec4(mix(body, edge_colour, max(edge, chevron)), 1.0) * alpha;
}
