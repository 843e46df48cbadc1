// A model that follows a script. It speaks Anthropic's Messages, OpenAI's Responses and Gemini's API, on loopback.
import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';

const anthropic = {
  tools: (request) => request.tools ?? [],
  results: (request) =>
    request.messages
      .flatMap((message) => message.content)
      .filter((part) => part.type === 'tool_result')
      .map((part) => part.content),
  events(id, { tool, input, text }) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const [block, delta] = tool
      ? [
          { type: 'tool_use', id: `toolu_${id}`, name: tool.name, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(input) },
        ]
      : [
          { type: 'text', text: '' },
          { type: 'text_delta', text },
        ];
    const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model: 'scripted', content: [], usage };
    return [
      { type: 'message_start', message },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: tool ? 'tool_use' : 'end_turn' }, usage },
      { type: 'message_stop' },
    ];
  },
};

const openai = {
  tools: (request) => [request, ...request.input].flatMap((holder) => holder.tools ?? []),
  results: (request) => request.input.filter((item) => item.type === 'function_call_output').map((item) => item.output),
  events(id, { tool, input, text }) {
    const item = tool
      ? { type: 'function_call', call_id: `call_${id}`, ...tool, arguments: JSON.stringify(input) }
      : { type: 'message', role: 'assistant', id: `msg_${id}`, content: [{ type: 'output_text', text }] };
    const response = { id: `resp_${id}` };
    return [
      { type: 'response.created', response },
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response },
    ];
  },
};

const gemini = {
  tools: (request) => request.tools ?? [],
  results: (request) => request.contents.flatMap((turn) => turn.parts).flatMap((part) => part.functionResponse ?? []),
  events(_id, { tool, input, text }) {
    const part = tool ? { functionCall: { name: tool.name, args: input } } : { text };
    const usageMetadata = { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 };
    return [{ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }], usageMetadata }];
  },
};

function dialectOf(url) {
  if (url.includes('/messages')) return anthropic;
  return url.includes('/responses') ? openai : gemini;
}

/**
 * Each request that offers tools takes the next step: `{ tool: { name }, input }` or `{ text }`.
 * The others are the host's own errands, such as finding a title.
 */
export class Model {
  #server = http.createServer((request, response) => this.#serve(request, response).catch(() => response.destroy()));
  #replies = 0;
  steps = [];
  /** For each request that offered tools: all its `text`, and the `results` of the calls so far. */
  turns = [];

  async start() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #serve(request, response) {
    if (request.method !== 'POST') return response.writeHead(404).end('{}');
    const body = await json(request);
    const whole = (value) => response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    if (/count_?tokens/i.test(request.url)) return whole({ input_tokens: 1, totalTokens: 1 });

    const dialect = dialectOf(request.url);
    const step = dialect.tools(body).length > 0 ? this.#takeTurn(dialect, body) : { text: 'ok' };
    const events = dialect.events(++this.#replies, step);
    if (request.url.includes(':generateContent')) return whole(events[0]);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of events) {
      response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  }

  #takeTurn(dialect, body) {
    const results = dialect.results(body).map((result) => JSON.stringify(result));
    this.turns.push({ text: JSON.stringify(body), results });
    return this.steps.shift() ?? { text: 'Nothing more to do.' };
  }
}
