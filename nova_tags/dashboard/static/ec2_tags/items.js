/* Shows a list field as separate items. Its text area, one item to a line, is what is sent. */
(function () {
  'use strict';

  function lines(text) {
    return text.split(/[\r\n]/).map(function (line) { return line.trim(); }).filter(Boolean);
  }

  function enhance() {
    var $area = $(this).removeAttr('data-items').prop('hidden', true).hide();
    var $items = $('<div class="items">').insertBefore($area);
    var $input = $('<input type="text" class="form-control" autocomplete="off">').insertBefore($area);
    var items = lines($area.val());

    ['id', 'aria-label', 'placeholder'].forEach(function (name) {
      $input.attr(name, $area.attr(name));
      $area.removeAttr(name);
    });

    /* What is typed counts too, so that no item is lost for lack of Enter. */
    function store() {
      $area.val(items.concat(lines($input.val())).join('\n')).trigger('input');
    }

    function show() {
      $items.empty().append(items.map(function (text, place) {
        var $remove = $('<button type="button" class="btn-link">&times;</button>')
          .attr('aria-label', interpolate(gettext('Remove %s'), [text]))
          .on('click', function () {
            items.splice(place, 1);
            show();
            store();
            $input.trigger('focus');
          });
        return $('<span class="item">').append($('<span class="text">').text(text), $remove);
      }));
    }

    function add(text) {
      items = items.concat(lines(text));
      $input.val('');
      show();
      store();
    }

    $input.on('input', store).on('keydown', function (event) {
      if (event.key === 'Enter' && $input.val()) {
        event.preventDefault();
        add($input.val());
      }
    }).on('paste', function (event) {
      var pasted = event.originalEvent.clipboardData.getData('text');
      if (lines(pasted).length > 1) {
        event.preventDefault();
        add($input.val() + '\n' + pasted);
      }
    });
    show();
  }

  $(document).on('ec2-tags:shown', function () {
    $('.ec2-tags textarea[data-items]').each(enhance);
  });
})();
