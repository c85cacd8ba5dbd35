// Configures Swagger UI on the API reference page.

const domNode = document.getElementById("reference");
const MULTIPART = "multipart/form-data";
const generatedIds = new Set();

// Returns a UUID-shaped ID. crypto.randomUUID is unavailable in an insecure context.
function generateId() {
  const generateDigit = () => (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16);
  const id = "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replaceAll("x", generateDigit);
  generatedIds.add(id);
  return id;
}

/**
 * Upload forms start empty, because Swagger UI's sample values exclude each other and its sample
 * `id` is constant. Each chosen file gets a new `id`, unless the user has typed one.
 */
const uploadFormPlugin = {
  wrapComponents: {
    RequestBody: (RequestBody, { React }) => (props) => {
      if (!props.requestBody.hasIn(["content", MULTIPART])) return React.createElement(RequestBody, props);
      const onChange = (value, path) => {
        props.onChange(value, path);
        if (!(value instanceof File)) return;
        const id = props.requestBodyValue.getIn(["id", "value"]);
        if (!id || generatedIds.has(id)) props.onChange(generateId(), ["id"]);
      };
      return React.createElement(RequestBody, { ...props, onChange, fn: { ...props.fn, getSampleSchema: () => "" } });
    },
  },
  statePlugins: {
    oas3: {
      wrapSelectors: {
        // Empty the multipart fields of the default request body, which the Reset button restores.
        selectDefaultRequestBodyValue: (select, system) => (state, ...operation) => {
          const sample = select(...operation);
          if (system.oas3Selectors.requestContentType(...operation) !== MULTIPART) return sample;
          return JSON.stringify(JSON.parse(sample), (key, value) => (key ? "" : value));
        },
      },
    },
  },
};

SwaggerUIBundle({
  domNode,
  plugins: [uploadFormPlugin],
  url: domNode.dataset.schema,
  defaultModelExpandDepth: 4,
  // Disables Swagger UI's online validator, which would send the schema URL to a third party.
  validatorUrl: null,
});
