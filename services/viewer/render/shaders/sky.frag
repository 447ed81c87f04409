// A clear sky over a hazy plain, which begins where the map ends.
in float rise;
uniform vec3 zenith;
uniform vec3 horizon;
uniform vec3 plain;
out vec4 colour;

void main() {
    vec3 far = rise > 0.0 ? zenith : plain;
    float share = min(abs(rise) * (rise > 0.0 ? 2.5 : 10.0), 1.0);
    colour = vec4(mix(horizon, far, share * (2.0 - share)), 1.0);
}
