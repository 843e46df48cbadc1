#pragma once

namespace paddock::bench {

void library();
void mcp();
void cli();
void drain();
void stop();
void crowd();

void echo();
void render();

void terminals();
void start();
void idle();

void growth();

}  // namespace paddock::bench
