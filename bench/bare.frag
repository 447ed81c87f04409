// The baseline of frames.py: the ground's picture, and nothing else.
in vec2 place;
uniform sampler2D picture;
out vec4 colour;

void main() {
    colour = vec4(texture(picture, place).rgb, 1.0);
}
